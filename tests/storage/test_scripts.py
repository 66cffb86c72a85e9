import re
from importlib.resources import files

import pytest
import redis
import rq

from later_plugins.jobs.constants import NEVER
from later_plugins.storage.opening import open_store
from later_plugins.storage.redis_errors import is_full
from later_plugins.storage.scripts import Script, Scripts
from later_rq.publishing import put_back
from tests.support.lua import BODIES


@pytest.fixture
def folder(tmp_path):
    def make(**files):
        (tmp_path / "lib").mkdir()
        for name, text in files.items():
            (tmp_path / f"{name.replace('lib_', 'lib/')}.lua").write_text(text)
        return Scripts(tmp_path)

    return make


def test_a_library_stands_once_and_after_those_that_it_includes(redis_url, folder):
    lua = folder(
        lib_base="local seen = {'base'}",
        lib_left="-- Include: base\ntable.insert(seen, 'left')",
        lib_right="-- Include: base\ntable.insert(seen, 'right')",
        lib_unused="table.insert(seen, 'unused')",
        step="-- Include: right, left\nreturn seen",
    )
    assert open_store(redis_url).run(lua.step) == ["base", "right", "left"]


def test_a_plugin_is_defined_only_when_a_step_needs_it(redis_url, lua):
    step = lua("-- Include: jobs/states\nreturn {rawget(Owners, 'step') ~= nil, Owners.step ~= nil, next(Gate) ~= nil}")
    assert open_store(redis_url).run(step) == [False, True, False]


def test_a_plugin_that_a_script_includes_itself_is_there_beside_the_others(redis_url, lua):
    step = lua("-- Include: workflows/workflows, rooms/gate\nreturn Owners.step and Owners.member and Gate.park and 1")
    assert open_store(redis_url).run(step) == 1


def test_a_missing_library_is_named(folder):
    with pytest.raises(ValueError, match=r"step\.lua includes jobs/sates, but there is no .*lib/sates\.lua"):
        _ = folder(step="-- Include: jobs/sates").step.source


def test_a_circle_of_libraries_is_named(folder):
    lua = folder(lib_a="-- Include: b", lib_b="-- Include: a", step="-- Include: a")
    with pytest.raises(ValueError, match=r"include one another: .*a\.lua, .*b\.lua"):
        _ = lua.step.source


def test_a_constant_has_its_value_from_python_but_not_in_a_string_or_as_a_field(redis_url, lua):
    step = lua("-- it's NEVER\nlocal t = {}\nt.NEVER = 1\nreturn {int(NEVER), 'a \\' NEVER', t['NEVER'], 'x'..LOCAL}")
    assert open_store(redis_url).run(step) == [str(NEVER), "a ' NEVER", 1, "xlocal:"]


@pytest.mark.parametrize("fault", ["return nil + 1", "call('NO-SUCH-COMMAND')", "return misspelt", "return return"])
def test_an_error_names_its_file_and_line(redis_url, folder, fault):
    lua = folder(
        lib_faulty=f"-- Include: jobs/states\n\nlocal function fail() {fault} end",
        in_library="-- Include: faulty\nfail()",
        in_body=f"-- Include: jobs/states\n{fault}",
    )
    store = open_store(redis_url)
    for script, place in [(lua.in_library, r"lib/faulty\.lua:3\b"), (lua.in_body, r"in_body\.lua:2\b")] * 2:
        with pytest.raises(redis.ResponseError, match=place):
            store.run(script)


def test_an_error_in_a_plugin_that_was_defined_on_demand_names_its_file_and_line(redis_url, lua):
    with pytest.raises(redis.ResponseError) as raised:
        open_store(redis_url).run(lua("-- Include: jobs/states\nGate.start(nil)"))
    path, line = re.search(r"later_plugins/(rooms/redis/lua/lib/gate\.lua):(\d+)", str(raised.value)).groups()
    assert files("later_plugins").joinpath(path).read_text().splitlines()[int(line) - 2] == "function Gate.start(job)"


@pytest.mark.parametrize("place", ["@user_script:24: -", "@user_script:24: @user_script: 24: -"])
def test_a_full_server_is_still_recognised_in_the_words_of_redis_6(lua, place):
    error = redis.ResponseError(f"Error running script (call to f_1a): {place}OOM command not allowed")
    lua("return 1").locate_error(error)
    assert is_full(error)


def test_an_error_in_a_script_of_the_rq_host_names_its_file_and_line(redis_url):
    connection = redis.Redis.from_url(redis_url)
    queue = rq.Queue(connection=connection)
    job = queue.create_job("os.getpid")
    connection.set(job.key, "not a hash")
    with pytest.raises(redis.ResponseError, match=r"later_rq/lua/put_back\.lua:6\b"):
        put_back(job, queue, None, in_doubt=False)


def test_a_function_is_left_out_unless_reachable_and_merged_unless_it_is_a_value(redis_url, folder):
    library = """
local Shapes = {}
local function half(number) return number / 2 end
local function twice(number)
  -- Shapes.circle is only a comment here.

  return number * 2
end
function Shapes.triangle(side) return half(twice(side)) end
function Shapes.square(side) return twice(twice(side)) end
function Shapes.circle() return 'Shapes.square(1)' end
function Shapes.pair(one, other) return one, other end
function Shapes.count(...) return select('#', ...) end
"""
    called = "return {Shapes.triangle(5), Shapes.circle(), Shapes.count(1, nil, 3), Shapes.pair(Shapes.pair(1, 2))}"
    lua = folder(
        lib_shapes=library,
        called=f"-- Include: shapes\n{called}",
        passed="-- Include: shapes\nreturn {select(2, pcall(Shapes.square, 2)), (select(2, pcall(twice, 3)))}",
    )
    store = open_store(redis_url)
    assert store.run(lua.called) == [5, "Shapes.square(1)", 3, 1, 2]
    assert store.run(lua.passed) == [8, 6]
    assert re.findall(r"function ((?:Shapes|twice|half)[.\w]*)", lua.called.source) == ["Shapes.count"]
    assert [text for text in ("number / 2", "'Shapes.square(1)'") if text in lua.passed.source] == []


def test_a_name_that_is_used_before_a_function_takes_it_keeps_its_meaning(redis_url, folder):
    library = """
local function apply(later) return later(1) end
local function later(number) return number + 10 end
"""
    lua = folder(lib_names=library, step="-- Include: names\nreturn {apply(tostring), later(1)}")
    assert open_store(redis_url).run(lua.step) == ["1", 11]


def test_a_table_that_is_read_by_a_computed_name_keeps_every_field(redis_url, folder):
    library = """
local Kinds = {plain = {}}
function Kinds.plain.size() return 1 end
Kinds.fancy = {}
function Kinds.fancy.size() return Kinds.plain.size() + 1 end
Kinds.left, Kinds.right = {}, {}
function Kinds.left.size() return 3 end
Kinds.right.size = Kinds.fancy.size
"""
    lua = folder(lib_kinds=library, step="-- Include: kinds\nreturn Kinds[request.kind].size()")
    store = open_store(redis_url)
    assert [store.run(lua.step, kind=kind) for kind in ("plain", "fancy", "left", "right")] == [1, 2, 3, 2]


def test_every_script_compiles(redis_url):
    """Lua allows a function 200 locals and 60 upvalues, which the linter does not count."""
    client = redis.Redis.from_url(redis_url)
    assert len({client.script_load(Script(body).source) for body in BODIES}) == len(BODIES)
