"""What the script of any agent needs, inside a lesson or not: flags, folders and printing."""

from .console import Todo, print_log_verdict, print_result, run_main
from .flags import Flags
from .loader import load, load_solution
from .models import clock_for, describe_model, has_model_flag, is_real, make_model
from .workdir import free_test_workdir, practice_workdir, real_workdir, stop_if_damaged

__all__ = [
    "Flags",
    "Todo",
    "clock_for",
    "describe_model",
    "free_test_workdir",
    "has_model_flag",
    "is_real",
    "load",
    "load_solution",
    "make_model",
    "practice_workdir",
    "print_log_verdict",
    "print_result",
    "real_workdir",
    "run_main",
    "stop_if_damaged",
]
