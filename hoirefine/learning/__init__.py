"""Controllers learned in the simulator: a teacher for each subject, and one student for all clips."""
