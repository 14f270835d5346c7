"""The kernels' cache, and the rule tests with bounds checking."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from headway.sim.compiled import cache
from headway.sim.metro.engine.chance import mix

pytestmark = pytest.mark.slow
TESTS = Path(__file__).parents[2]
CALLEE = "from headway.sim.compiled.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """
from callee import inner
from headway.sim.compiled.jit import entry
@entry
def outer():
    return inner()
print(outer(), sum(outer.stats.cache_hits.values()))
"""
SECOND_CALLER = """
from callee import inner
from headway.sim.compiled import jit
compile_part, compiled = jit.compile_part, []
jit.compile_part = lambda kernel, types: compiled.append(kernel.__name__) or compile_part(kernel, types)
@jit.entry
def twice():
    return 2 * inner()
@jit.entry
def other():
    return twice() + 1
print(other(), twice(), *compiled)
"""
TWO_OPERATORS = """
import sys
from headway.sim.compiled.jit import entry, kernel
from headway.sim.compiled.lanes import every, total
@kernel
def plus():
    return total(every(5) + every(3))
@kernel
def minus():
    return total(every(5) - every(3))
@entry
def first():
    return plus()
@entry
def second():
    return minus()
@entry
def both():
    return plus(), minus()
print(globals()[sys.argv[1]]())
"""
PAST_THE_LAST_STATION = """
import sim_probes, sim_scenes
sim_probes.timer_ms(sim_scenes.Scene([]).g, 50)
"""


def python(*arguments, cwd=TESTS, **variables):
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)


def call(folder, value, kept_in):
    """What the caller returns when its callee returns `value`, and whether it came from the cache."""
    (folder / "callee.py").write_text(CALLEE.format(value))
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    result = python("caller.py", cwd=folder, NUMBA_CACHE_DIR=str(kept_in))
    assert result.returncode == 0, result.stderr
    returned, cached = map(int, result.stdout.split())
    assert result.stderr.count("Compiling for this machine") == 1 - cached
    return returned, cached


def test_a_cached_caller_is_reused_until_its_callee_changes(tmp_path):
    assert [call(tmp_path, value, tmp_path / "cache") for value in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]


@pytest.mark.parametrize(("pattern", "kept"), [("*.nbi", 0), ("*.nbc", 0), ("*.nbc", 100)])
def test_a_cache_file_that_was_cut_short_is_compiled_again(tmp_path, pattern, kept):
    call(tmp_path, 1, tmp_path / "cache")
    for file in (tmp_path / "cache").rglob(pattern):
        file.write_bytes(file.read_bytes()[:kept])
    assert [call(tmp_path, 1, tmp_path / "cache") for _ in range(2)] == [(1, 0), (1, 1)]


def test_parts_from_different_processes_keep_their_own_operators(tmp_path):
    (tmp_path / "operators.py").write_text(TWO_OPERATORS)
    printed = [
        python("operators.py", name, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).stdout.strip()
        for name in ("first", "second", "both")
    ]
    assert printed == ["64.0", "16.0", "(64.0, 16.0)"]


def test_a_callee_is_compiled_once_for_all_its_callers_in_all_processes(tmp_path):
    (tmp_path / "second.py").write_text(SECOND_CALLER)
    call(tmp_path, 3, tmp_path / "cache")
    assert python("second.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).stdout == "7 6 twice\n"


def test_of_processes_that_start_together_one_compiles_and_the_other_waits(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)

    def launch(_):
        return python("caller.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).stdout

    assert sorted(ThreadPoolExecutor(2).map(launch, range(2))) == ["1 0\n", "1 1\n"]


def test_a_process_that_never_gives_up_its_turn_holds_no_other_up_for_ever(monkeypatch):
    monkeypatch.setattr(cache, "_SECONDS_TO_WAIT", 0)
    with cache.PartCache(mix.py_func).turn(), cache.PartCache(mix.py_func).turn():
        pass


def test_kernels_in_other_folders_are_keyed_on_the_engine_too(tmp_path, monkeypatch):
    (tmp_path / "engine").mkdir()
    monkeypatch.setattr(cache, "_SHARED_SOURCES", (tmp_path / "engine",))
    monkeypatch.setattr(cache.numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    folders = []
    for source in ("one", "two", "one"):
        (tmp_path / "engine" / "rule.py").write_text(source)
        sources = cache._sources("planner", tmp_path / "teacher" / "planner.py")
        folders.append(cache._cache_folder.__wrapped__(sources))
    assert folders[0] == folders[2] != folders[1]


def test_a_colony_kernel_is_keyed_on_what_it_imports_and_on_nothing_else(tmp_path):
    folder = tmp_path / "colony"
    folder.mkdir()
    (folder / "caller.py").write_text(CALLER.replace("from callee", "from between"))
    (folder / "between.py").write_text("from callee import inner\n")
    assert call(folder, 1, tmp_path / "cache") == (1, 0)
    (folder / "teacher.py").write_text("import caller\n")
    assert [call(folder, value, tmp_path / "cache") for value in (1, 2)] == [(1, 1), (2, 0)]


def test_kernels_run_when_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "a file").touch()
    assert call(tmp_path, 1, tmp_path / "a file" / "cache") == (1, 0)


def test_calling_a_kernel_from_python_says_what_to_do():
    with pytest.raises(TypeError, match="make it an @entry"):
        mix(1, 2)


def test_the_rule_tests_pass_with_bounds_checking():
    assert "IndexError" in python("-c", PAST_THE_LAST_STATION, NUMBA_BOUNDSCHECK="1").stderr
    folders = [str(TESTS / "sim" / "metro" / name) for name in ("engine", "actions", "observe")]
    folders += [str(TESTS / "sim/colony/engine"), str(TESTS / "tools/colony/test_replay.py")]
    result = python(
        "-m", "pytest", "-qx", "-pno:cacheprovider", *folders, cwd=TESTS.parent, NUMBA_BOUNDSCHECK="1"
    )
    assert result.returncode == 0, result.stdout[-3000:]
