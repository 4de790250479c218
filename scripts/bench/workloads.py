"""The benchmark's workloads: stock Debian programs on generated, repeatable input."""

import random
import shutil
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

GROUPS = {
    "core": ["gzip", "bzip2", "xz", "sqlite", "lua", "python", "perl", "cc1"],
    "startup": ["true", "ls"],
    "syscalls": ["find", "dd"],
    "threads": ["1-thread", "2-threads"],
    "jit": ["node", "java", "luajit"],
    "processes": ["shell-loop", "make"],
    "hooks": ["locks", "calls"],
}

SQL = """
create table t(a integer primary key, b integer, c text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 250000)
insert into t select i, (i * 7919) % 10007, printf('%x', i * 2654435761) from n;
create index by_c on t(c);
select count(*), sum(s) from (select b, sum(length(c)) s from t group by b order by s);
"""

LUA = """
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local t = {}
for i = 1, 400000 do t[i] = (i * 7919) % 100003 end
table.sort(t)
print(fib(32), t[1000])
"""

PYTHON = """
import json, re
rows = [{"id": i, "name": "n%x" % (i * 7919), "v": [i, i * 2]} for i in range(120000)]
text = json.dumps(rows)
print(len(json.loads(text)), len(re.findall(r"n[0-9]+a", text)))
print(sum(i * i % 7 for i in range(3000000)))
"""

PERL = """
my %seen;
for (1 .. 2) { open my $f, '<', $ARGV[0] or die; while (<$f>) { $seen{$_}++ for split } }
print scalar(keys %seen), "\\n";
"""

# The same loop for each JIT runtime: a few seconds of integer arithmetic, branches and calls.
NODE = """
const next = (n) => (n % 2 === 0 ? n / 2 : 3 * n + 1);
let steps = 0;
for (let round = 0; round < 60; round++)
  for (let i = 1; i < 100000; i++) for (let n = i; n !== 1; n = next(n)) steps++;
console.log(steps);
"""

LUAJIT = """
local function next(n) if n % 2 == 0 then return n / 2 end return 3 * n + 1 end
local steps = 0
for round = 1, 30 do
  for i = 1, 99999 do local n = i while n ~= 1 do n = next(n) steps = steps + 1 end end
end
print(steps)
"""

JAVA = """
public class Steps {
  static int next(int n) { return n % 2 == 0 ? n / 2 : 3 * n + 1; }
  public static void main(String[] arguments) {
    long steps = 0;
    for (int round = 0; round < 120; round++)
      for (int i = 1; i < 100000; i++) for (int n = i; n != 1; n = next(n)) steps++;
    System.out.println(steps);
  }
}
"""

SHELL_LOOP = "i=0; while [ $i -lt 200 ]; do /bin/echo $i; i=$((i + 1)); done"

MAKEFILE = """
all: $(patsubst %.c,%.o,$(wildcard *.c))
%.o: %.c
\tgcc -O2 -c $< -o $@
"""


def _text(rng: random.Random) -> str:
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(20000)]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    stream = rng.choices(words, weights, k=1500000)
    return "".join(" ".join(stream[i : i + 5]) + "\n" for i in range(0, len(stream), 5))


def _c_source(rng: random.Random, functions: int) -> str:
    body = (
        "int f{n}(int *v, int n) {{ int s = {a}; for (int i = 0; i < n; i++) {{"
        " switch (v[i] % {b}) {{ case 0: s += v[i] * {a}; break; case 1: s ^= i << {c}; break;"
        " default: s -= v[n - i - 1] / {b}; }} if (s > {a}00) v[i] = s; }} return s; }}\n"
    )
    return "".join(
        body.format(n=n, a=rng.randint(2, 999), b=rng.randint(3, 17), c=rng.randint(1, 9))
        for n in range(functions)
    )


def _write(path: Path, content: str) -> str:
    path.write_text(content)
    return str(path)


@cache
def compiled(name: str, folder: Path) -> str:
    """The program built from NAME.c next to this file."""
    program = folder / name
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run(["gcc", "-O2", "-pthread", source, "-o", program], check=True)
    return str(program)


def _java(folder: Path) -> list[str]:
    subprocess.run(["javac", _write(folder / "Steps.java", JAVA)], check=True)
    return ["java", "-cp", str(folder), "Steps"]


def _cc1(unit: str) -> list[str]:
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return [cc1, "-quiet", "-O2", "-fpreprocessed", unit, "-o", "/dev/null"]


def _make(folder: Path) -> list[str]:
    """Twenty files of one function each, compiled one after another."""
    rng = random.Random(2)
    project = folder / "project"
    project.mkdir(exist_ok=True)
    for n in range(20):
        _write(project / f"part{n}.c", "#include <stdio.h>\n" + _c_source(rng, 1))
    _write(project / "Makefile", MAKEFILE)
    return ["make", "--silent", "--always-make", "-C", str(project)]


def commands(names: list[str], folder: Path) -> dict[str, list[str]]:
    """Writes the inputs to the folder. Raises FileNotFoundError if a program is missing."""
    rng = random.Random(1)
    text = _text(rng)
    words = _write(folder / "words.txt", text)
    short = _write(folder / "short.txt", text[:1500000])
    unit = _write(folder / "unit.c", _c_source(rng, 200))
    recipes: dict[str, Callable[[], list[str]]] = {
        "gzip": lambda: ["gzip", "-6", "-c", words],
        "bzip2": lambda: ["bzip2", "-c", words],
        "xz": lambda: ["xz", "-T1", "-6", "-c", short],
        "sqlite": lambda: ["sqlite3", ":memory:", SQL],
        "lua": lambda: ["lua5.4", "-e", LUA],
        "python": lambda: ["python3", "-c", PYTHON],
        "perl": lambda: ["perl", "-e", PERL, words],
        "cc1": lambda: _cc1(unit),
        "true": lambda: ["true"],
        "ls": lambda: ["ls", "/"],
        "find": lambda: ["find", "/usr", "-name", "x"],
        "dd": lambda: ["dd", "if=/dev/zero", "of=/dev/null", "bs=512", "count=1000000"],
        "1-thread": lambda: [compiled("kernels", folder), "one-thread"],
        "2-threads": lambda: [compiled("kernels", folder), "two-threads"],
        "node": lambda: ["node", "-e", NODE],
        "java": lambda: _java(folder),
        "luajit": lambda: ["luajit", "-e", LUAJIT],
        "shell-loop": lambda: ["sh", "-c", SHELL_LOOP],
        "make": lambda: _make(folder),
        "locks": lambda: [compiled("kernels", folder), "locks"],
        "calls": lambda: [compiled("kernels", folder), "calls"],
    }
    return {name: with_full_path(recipes[name]()) for name in names}


def with_full_path(command: list[str]) -> list[str]:
    """Prefers the system's programs to wrappers and version managers on PATH."""
    path = shutil.which(command[0], path="/usr/bin:/bin") or shutil.which(command[0])
    if not path:
        raise FileNotFoundError(f"{command[0]} is not installed")
    return [path, *command[1:]]
