import pytest

from rsaframe import InputError
from rsaframe.cli.composing import Command, config_names
from rsaframe.settings import resolve


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("balancr=ga", "Did you mean balancer"),
        ("balancer=gaa", "Did you mean ga"),
        ("task=rsa2 task.treshold=16", "Did you mean task.threshold"),
        ("svm.c=2", "Did you mean svm.C"),
        ("window=14", "odd"),
        ("window=wide", "whole number"),
        ("task=rsa2 task.threshold=120", "percentage"),
        ("task=rsa2 task.threshold=0.25", "use 25"),
        ("task.lower=50", "must be under"),
        ("task.scale=miller", "rost-sander"),
        ("kernel.gamma=0", "above 0"),
        ("folds=1", "2 or more"),
        ("task=rsa balancer=ga", "does not apply"),
        ("dataset=files", "dataset.path is missing"),
        ("balancer=ga,none", "Add -m"),
        ("-m window=13,14", "odd"),
        ("experiment=tabel", "experiment"),
        ("tune.window=[3,4]", "odd"),
        ("--window 3", "name=value"),
    ],
)
def test_mistakes_get_one_line_before_any_work(arguments, message):
    with pytest.raises(InputError, match=message) as caught:
        Command.of(arguments.split())
    assert "\n" not in str(caught.value)


def test_the_user_wins_then_the_encoder_then_the_task():
    def c_and_window(**choices):
        pipeline = resolve(choices).pipeline
        return pipeline.solver.C, pipeline.window

    assert c_and_window(task="rsa2") == (1, 15)
    assert c_and_window() == (1.5, 15)
    assert c_and_window(encoder="alignment") == (64, 1)
    assert c_and_window(encoder="alignment", svm={"C": 2}) == (2, 1)


@pytest.mark.parametrize("name", config_names("experiment"))
def test_every_experiment_composes_and_yields_to_the_user(name, cli):
    if "esm" in name:
        pytest.importorskip("torch")
    assert Command.of([f"experiment={name}", "window=5"]).first_job.settings.pipeline.window == 5
    assert "window: 5" in cli(f"experiment={name}", "window=5", "--cfg", "job").stdout


def test_an_experiments_options_go_with_the_plugin_that_the_user_replaces(cli):
    assert Command.of(["experiment=hmk24", "task=rsa3"]).first_job.settings.pipeline.task.lower == 9
    assert "threshold: null" in cli("experiment=hmk24", "task=rsa3", "--cfg", "job").stdout
