"""Every built-in keeps the public contract, and plugins that do not are caught and named."""

import ast
from dataclasses import dataclass, replace

import numpy as np
import pytest
from made import ROOT

import rsaframe
from rsaframe import Sample, testing
from rsaframe.errors import PluginError
from rsaframe.registry import registry

EXAMPLE = ROOT / "examples/rsaframe-example/rsaframe_example.py"
CHECKED_ELSEWHERE = {"esm2", "learned", "contacts", "files", "column"}
QUICK = {name: {"generations": 3, "population": 6} for name in ("ga", "ga-over", "pso")}


@pytest.mark.parametrize(
    "plugin", [p for p in registry().plugins if p.name not in CHECKED_ELSEWHERE], ids=lambda p: p.label
)
def test_registered_plugins_pass(plugin):
    testing.check(plugin.group, plugin.cls(**QUICK.get(plugin.name, {})))


def test_a_users_own_labels_with_four_classes():
    groups = {a: "HE-T"[k % 4] for k, a in enumerate("ARNDCQEGHILKMFPSTWYV")}
    chains = [
        replace(c, columns={"ss": "?" + "".join(groups[a] for a in c.sequence[1:])}) for c in testing.toy_chains()
    ]
    task = registry().find("task", "column").cls(column="ss")
    testing.check("task", task, chains)
    result = rsaframe.evaluate(chains, task=task, encoder="one-hot", window=1, folds=3, kernel={"gamma": 0.5})
    assert result.metrics["accuracy"] == result.metrics["recall.char45"] == 1


@dataclass
class Faulty:
    fault: str

    def encode(self, chains):
        if self.fault == "raises":
            raise KeyError("oops")
        if self.fault == "mutates":
            chains[0].profile[:] = 0
        return [self._one(chain, len(chains)) for chain in chains]

    def _one(self, chain, company):
        length = {"shape": len(chain) + 1, "short": max(len(chain), 3)}.get(self.fault, len(chain))
        value = {"nan": np.nan, "random": np.random.default_rng().random(), "company": company}.get(self.fault, 0)
        return np.full((length, 2), value)

    def balance(self, training, rng):
        one_class = np.flatnonzero(training.positive)
        return [Sample(one_class if self.fault == "one class" else np.random.default_rng().permutation(len(training)))]


@pytest.mark.parametrize(
    ("group", "fault", "message"),
    [
        ("encoder", "raises", "raised KeyError"),
        ("encoder", "mutates", "unchanged"),
        ("encoder", "shape", "shape"),
        ("encoder", "short", r"shape \(1, 2\)"),
        ("encoder", "nan", "finite"),
        ("encoder", "random", "same result"),
        ("encoder", "company", "whatever else"),
        ("balancer", "one class", "both classes"),
        ("balancer", "random", "rng"),
    ],
)
def test_breaches_are_caught(group, fault, message):
    with pytest.raises(PluginError, match=f"Faulty.*{message}"):
        testing.check(group, Faulty(fault))


def install(folder, name, source):
    """What pip would leave for a package with one module and an entry point."""
    (folder / f"{name}.py").write_text(source)
    (info := folder / f"{name}-2.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.0\n")
    (info / "entry_points.txt").write_text(f"[rsaframe]\n{name} = {name}\n")


def test_broken_and_clashing_packages_are_named_and_the_rest_works(cli, tmp_path):
    install(tmp_path, "broken", "import nothing_like_this")
    for name in ("rival", "twin"):
        install(tmp_path, name, EXAMPLE.read_text().replace('"zscore"', '"pssm"').replace('"ladder"', '"steps"'))
    done = cli("--help")
    assert "steps" in done.stdout
    assert "package broken could not be loaded (ModuleNotFoundError" in done.stderr
    assert "encoder=pssm (from rival 2.0) has the same name" in done.stderr
    assert "(from rival 2.0) clashes with combiner=steps (from twin 2.0)" in cli("combiner=steps", status=1).stderr
    assert "name: pssm" in cli("encoder=pssm", "encoder.clip=5", "--cfg", "job").stdout


def test_a_local_file_is_a_plugin_and_its_models_ask_for_it(cli, toy_table, tmp_path):
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace('return {"', 'return {"my-'))
    cli("train", toy_table, "plugin=mine.py", "descriptor=[my-helix-face,length]", "descriptor.degrees=160", "output=m")
    assert "Add plugin=mine.py" in cli("predict", "input=toy.tsv", "model=m", status=1).stderr
    assert cli("predict", "input=toy.tsv", "model=m", "plugin=mine.py").stdout.count("toy00") == 70


def test_imports_follow_the_flow():
    for path in (*(ROOT / "rsaframe").rglob("*.py"), *(ROOT / "plugins").rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        names |= {
            f"{node.module}.{alias.name}" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names
        }
        packages, place = {name.split(".")[0] for name in names}, path.relative_to(ROOT).as_posix()
        assert not packages & {"plugins", "rsaframe_plugins", "pickle"}, place
        assert "mlflow" not in packages or place == "rsaframe/tracking.py"
        assert not packages & {"hydra", "omegaconf"} or place.startswith("rsaframe/cli/")
        assert not any(name.startswith("rsaframe") and "._" in name for name in names), place
