"""Run the command line, and write how much of its CPU time the Python function of the same name took.

python -m benchmarks.timed_verb FILE VERB [ARGUMENT...]
"""

import os
import sys
from pathlib import Path

import v2tatc_data
from v2tatc_data.cli import main


def cpu_s() -> float:
    return sum(os.times()[:4])


if __name__ == "__main__":
    record, verb = Path(sys.argv.pop(1)), sys.argv[1]
    function = getattr(v2tatc_data, verb)

    def timed(*arguments: object, **options: object) -> object:
        started = cpu_s()
        result = function(*arguments, **options)
        record.write_text(str(cpu_s() - started))
        return result

    setattr(sys.modules[function.__module__], verb, timed)
    main()
