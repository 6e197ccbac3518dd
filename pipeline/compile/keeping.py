"""Keeps the objects whose sources cannot name what has changed in the generated headers.

The launcher preprocesses each source that it compiles. Here that waits until a header has changed, so that a cold build
and one from the cache pay nothing for it.
"""

import subprocess
from pathlib import Path

from ..keep import storage
from ..keep.flags import flag_against_keeping
from ..keep.summaries import Usage
from ..keep.usage import PREPROCESSOR_FLAGS, analyse
from ..keep.verdict import find_difference, reason_to_compile
from .commands import Command, Commands
from .compilation import USAGE_SUFFIX
from .cuda import is_cuda_source
from .inputs import CompilerInputs
from .job import CompileJob
from .receipts import Receipts

#: The reason to compile a source that has more against it than changes in generated headers.
OTHER_CHANGE = "it, a header or a flag has changed since it was compiled"


class Keeper:
    """Reviews the outdated objects of one build. Several threads may call `review` at once."""

    def __init__(self, job: CompileJob, commands: Commands, files: CompilerInputs, receipts: Receipts) -> None:
        self._job = job
        self._commands = commands
        self._files = files
        self._receipts = receipts

    def review(self, command: Command, *, renews: bool) -> str:
        """Returns the reason to compile, or "" if the object can be kept. With `renews` it gets a new receipt."""
        receipt = self._receipts.but_for_generated_headers(command)
        if receipt is None:
            return OTHER_CHANGE
        changed = self._receipts.changed_headers(receipt)
        headers = {name: header for name in changed if (header := self._receipts.generated_header(name))}
        if len(headers) < len(changed) or is_cuda_source(Path(command.source)):
            return f"it includes {min(changed)}"
        if flag := flag_against_keeping(flag for flag in command.driver.user_flags if not flag.startswith("@")):
            return f"it includes {min(changed)}, and nothing is kept with {flag}"
        difference = find_difference({headers[name]: old for name, old in changed.items()}, self._files.read)
        if difference.obstacle:
            return difference.obstacle

        usage_path = f"{self._job.working_folder / command.output}{USAGE_SUFFIX}"
        stored = storage.read_value(usage_path)
        usage = Usage(*stored) if stored else self._find_usage(command)
        if reason := reason_to_compile(difference, usage):
            return reason
        if not renews:
            return ""
        inputs = [name for name in receipt.inputs if headers.get(name) not in difference.gone]
        inputs += [self._commands.name(Path(header)) for header in difference.added]
        if not self._files.have_stood_still([*inputs, *filter(difference.consulted.get, difference.consulted)]):
            return "its files are being written"
        storage.write_value(usage_path, tuple(usage.after(difference)))
        self._receipts.write(command, list(dict.fromkeys(inputs)), receipt.seconds)
        return ""

    def _find_usage(self, command: Command) -> Usage:
        folder = self._job.working_folder
        arguments = [*command.driver.arguments, *PREPROCESSOR_FLAGS, command.source]
        preprocessor = subprocess.run(arguments, cwd=folder, capture_output=True)
        if preprocessor.returncode != 0:
            return Usage("it does not preprocess", "", {}, "", "", {})
        return analyse(preprocessor.stdout, command.source, str(folder)).usage
