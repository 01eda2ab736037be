"""Model archives that hold all they need, and that run none of their own code when loaded."""

import logging

# Importing AllenNLP changes the class of every later logger, in a program that only wants a model.
_logger_class = logging.getLoggerClass()
try:
    from nested_structs.archives.loading import choose_device, load_archive
    from nested_structs.archives.writing import archive_model, repack
finally:
    logging.setLoggerClass(_logger_class)

__all__ = ["archive_model", "choose_device", "load_archive", "repack"]
