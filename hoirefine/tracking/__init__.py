"""Contact inference, termination rules, metrics and causes: arrays in, arrays out."""
