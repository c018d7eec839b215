"""The package's logger. Commands send it to standard error."""

import logging

logger = logging.getLogger("hilbert_tf")
