"""The MuJoCo Warp back end. It needs the extra `warp`."""

import warp as wp

wp.config.log_level = wp.LOG_WARNING
