"""The HTML report: one file, with no scripts, that fetches nothing."""

import base64
from collections.abc import Mapping
from html import escape

import numpy as np

from rsaframe.report.tracks import SHADES, Result, plot

_STYLE = """
body { font: 15px system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
section { border-top: 1px solid #ccc; margin-top: 1.5rem }
h2 { margin: 1rem 0 .3rem } h2, p { overflow-wrap: anywhere } p { margin: .3rem 0 } small { color: #666 }
img { width: 100% } pre { overflow-x: auto; line-height: 1.6; margin: .3rem 0 } b { font-weight: normal }
p > span { display: inline-block; margin-right: 1.5rem } p > b { padding: 0 .3rem }
"""
_WORDS = {"n_domains": "number of domains", "cuts": "cuts after", "confidences": "confidence in each cut"}
TAIL = "</html>\n"


def head(first: Result, record: Mapping[str, object]) -> str:
    shades = "".join(f".s{k} {{ background: {colour} }} " for k, colour in enumerate(SHADES))
    about = ", ".join(f"{name} {value}" for name, value in record.items() if name != "model_sha256")
    key = "" if first.prediction.domains else " ".join(f"<b class=s{k}>{escape(n)}</b>" for n, k in first.key.items())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>rsaframe predictions</title>
<style>{_STYLE}{shades}</style>
<h1>rsaframe predictions</h1>
<p><small>{escape(about)}</small></p>
<p>{key} Point at a letter for its position and figures.</p>
"""


def section(result: Result) -> str:
    image = base64.b64encode(plot(result, "png", captioned=False)).decode()
    return (
        f"<section><h2>{escape(result.chain.id)}</h2>\n<p>{_facts(result)}</p>\n"
        f'<img alt="Predictions along the chain" loading="lazy" src="data:image/png;base64,{image}">\n'
        f"<pre>{_letters(result)}</pre></section>\n"
    )


def _facts(result: Result) -> str:
    table = result.table
    facts = {"length": len(result.chain), **{name: row[0] for name, row in table.items() if "position" not in table}}
    if "rsa" in table:
        facts["mean RSA"] = f"{np.mean(result.prediction.values):.2f}"
    return "".join(
        f"<span><small>{escape(_WORDS.get(name, name))}</small> {escape(str(value))}</span>"
        for name, value in facts.items()
        if value != ""
    )


def _letters(result: Result) -> str:
    """In lines of 80 and blocks of ten."""
    chain, letters = result.chain, []
    tracks = {name.removeprefix("predicted "): values.tolist() for name, values in result.tracks.items()}
    for k, (letter, shade) in enumerate(zip(chain.sequence, result.shades.tolist(), strict=True)):
        number = f" (number {chain.numbers[k]})" if chain.numbers and chain.numbers[k] else ""
        figures = "".join(f", {name} {values[k]:.2f}" for name, values in tracks.items())
        note = escape(f"{letter}{k + 1}{number}{figures}")
        letters.append(f'<b class=s{shade} title="{note}">{letter}</b>')
    return "\n".join(
        f"{start + 1:>6} " + " ".join("".join(letters[k : k + 10]) for k in range(start, start + 80, 10))
        for start in range(0, len(chain), 80)
    )
