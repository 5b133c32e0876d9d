"""The `leastwise` command."""

import gc
import os
import sys
from importlib.metadata import version

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, load_command_class
from django.db import DatabaseError

from config.environment import DEMO_DIR

# The app of each command that needs no database.
STANDALONE_COMMANDS = dict.fromkeys(
    ["problems", "variants", "mark", "audit", "export_questions"], "engine"
) | {"read_dataset": "quizzes"}

USAGE = """\
Usage: leastwise COMMAND [OPTIONS]

Run the site
  demo             Serve a sample course, apart from your real data
  serve            Serve the site
  worker           Do background work sent through Redis
  scheduler        Send the workers their timed tasks
  status           Print the backlog of background work

Look after its data
  backup           Write all data to one file
  restore          Load a backup into an empty installation
  export_person    Print everything held about one person
  erase_person     Delete everything held about one person
  createsuperuser  Make an administrator
  changepassword   Set an account's password
  token            Print a new API token
  export_bank      Print a bank of problems as YAML
  import_bank      Add a YAML file's problems to a bank

Work with problems, with no database
  problems         List the built-in problems
  variants         Draw variants of a problem
  mark             Mark typed answers
  audit            Check that problems mark fairly
  export_questions Write variants as questions for Moodle or Canvas
  read_dataset     Print a data file's columns as the editor reads them

`leastwise COMMAND --help` explains one command. `leastwise help --commands` lists Django's too."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(USAGE)
        return
    if arguments in (["version"], ["--version"]):
        print(version("leastwise"))
        return
    try:
        configure_django(arguments[0])
        if arguments[0] in STANDALONE_COMMANDS:  # skips django.setup(), which they do not need
            gc.set_threshold(200_000)  # they allocate many small lists and almost no cycles
            load_command_class(STANDALONE_COMMANDS[arguments[0]], arguments[0]).run_from_argv(sys.argv)
        else:
            ManagementUtility().execute()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `leastwise problems | head`
        os._exit(0)
    except (ImproperlyConfigured, OSError, DatabaseError) as error:
        if "--traceback" in arguments:
            raise
        sys.exit(f"{'Database error' if isinstance(error, DatabaseError) else 'Error'}: {error}")


def configure_django(command: str) -> None:
    # The matrices are small, so a BLAS thread pool would only cost memory and start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if command in STANDALONE_COMMANDS:
        settings.configure(INSTALLED_APPS=["engine"], USE_I18N=False, LOGGING_CONFIG=None)
        return
    if command == "demo" and not os.environ.get("LEASTWISE_DATA"):
        os.environ["LEASTWISE_DATA"] = str(DEMO_DIR)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    settings.INSTALLED_APPS  # noqa: B018  settings are lazy: raise configuration errors now
