"""`--help`."""

import textwrap
from collections.abc import Sequence

from rsaframe.api import shipped_models
from rsaframe.cli.composing import config_names
from rsaframe.cli.overrides import parse
from rsaframe.registry import GROUPS, registry

_USAGE = {
    "evaluate": """rsaframe [-m] [name=value ...]
    Cross-validate by homology cluster and log the run to MLflow. -m sweeps over comma-separated values.
    output=DIR also writes predictions.tsv and metrics.json.""",
    "train": """rsaframe train output=my.model [name=value ...]
    Train on every chain and save the model.""",
    "predict": """rsaframe predict input=FILE|DIR [model=NAME|FILE|runs:/ID] [task=domain] [output=FILE] [format=NAME]
        [profiles=DIR | database=FASTA [search=mmseqs|psiblast]] [task.scale=tien] [task.threshold=25] [plots=DIR]
        [skip_invalid=true] [plugin=FILE.py]
    Predict from FASTA (- for stdin), structures, A3M files or a chain table. The output's extension picks the format:
    tsv, csv, json, html, png, svg, pdf, pdb, cif; for domains also fasta and gff3.
    Shipped models: {models}.""",
    "label": """rsaframe label input=FILE|DIR [output=chains.tsv] [context=chain|file|assembly]
        [min_confidence=70] [domains=FILE]
    Compute a chain table from structure or DSSP files; output=NAME.fasta writes only the sequences.""",
    "score": """rsaframe score (predictions=FILE|DIR | model=NAME) dataset.path=PATH [task=NAME]
        [predictions_scale=tien] [output=DIR]
    Rate another tool's predictions, or a saved model, against a dataset's labels.""",
    "compare": """rsaframe compare [runs=ID,ID] [metrics=[auc,mcc]] [last=20] [output=FILE.md|csv|tex|png]
    Paired differences between runs. By default the latest sweep, or the runs that pair with the latest.""",
    "plugins": """rsaframe plugins
    List every plugin with its options.""",
    "ui": """rsaframe ui [port=5000]
    Browse the logged runs.""",
}
_SETTINGS = """  window, folds, seed, svm.C, kernel.gamma, task.threshold, task.scale, dataset.path, tracking.uri
  tune.C=[..], tune.gamma=[..], tune.window=[..] choose inside each training fold; plugin=FILE.py adds your own

Example: rsaframe balancer=ga combiner=dag2"""


def help_text(verb: str | None, arguments: Sequence[str]) -> str:
    parse([argument for argument in arguments if argument.startswith("plugin=")])
    usages = [_USAGE[verb]] if verb else _USAGE.values()
    text = "\n\n".join(usage.replace("{models}", ", ".join(shipped_models())) for usage in usages)
    if verb not in (None, "evaluate", "train"):
        return text
    groups = {group: registry().names(group) for group in GROUPS} | {
        g: config_names(g) for g in ("experiment", "launcher")
    }
    lines = [
        textwrap.fill(
            ", ".join(names),
            110,
            initial_indent=f"  {group + '=':<12}",
            subsequent_indent=" " * 14,
            break_on_hyphens=False,
        )
        for group, names in groups.items()
    ]
    return "\n".join([text, "", "Settings, as Hydra overrides (the default first):", *lines, _SETTINGS])
