"""CATH's domain boundaries (CathDomall) and SCOP's classification (dir.cla), in author residue numbers."""

import re
from collections import defaultdict
from dataclasses import replace

from rsaframe.chain import Chain
from rsaframe.io.files import Source
from rsaframe.io.table import format_domains, parse_domains

Ranges = list[list[tuple[str, str] | None]]
"""For each domain its segments, as first and last residue number; None is the whole chain."""

_CATH = re.compile(r"(\w{4})(\w+)\s+D(\d\d)\s+F\d\d\s+(.*)")
_SCOP_SEGMENT = re.compile(r"(?:(\w+):)?(?:(-?\d+[A-Za-z]?)-(-?\d+[A-Za-z]?))?|-")


def read_domain_list(source: Source) -> dict[str, Ranges]:
    """Domains by PDB entry and chain, such as `1abcA`."""
    chains: dict[str, Ranges] = defaultdict(list)
    for number, line in enumerate(source.lines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            if cath := _CATH.match(line):
                chains[cath[1].lower() + cath[2]] = _cath_domains(int(cath[3]), cath[4].split())
                continue
            _, entry, region = line.split()[:3]
            segments = defaultdict(list)
            for part in region.split(","):
                if not (segment := _SCOP_SEGMENT.fullmatch(part)) or len(entry) != 4:
                    raise ValueError
                segments[segment[1] or ""].append((segment[2], segment[3]) if segment[2] else None)
            for name, ranges in segments.items():
                chains[entry.lower() + name].append(ranges)
        except (ValueError, IndexError):
            raise source.error(
                "this is neither a CathDomall nor a SCOP dir.cla line. Check the file.", number
            ) from None
    return dict(chains)


def _cath_domains(count: int, fields: list[str]) -> Ranges:
    """Each domain is a count of segments, and for each: chain, number, insertion code, and the same again."""
    domains: Ranges = []
    for _ in range(count):
        domains.append([])
        for _ in range(int(fields.pop(0))):
            _, first, first_code, _, last, last_code, *fields = fields
            domains[-1].append((f"{int(first)}{first_code.strip('-')}", f"{int(last)}{last_code.strip('-')}"))
    return domains


def with_domains(chain: Chain, domains: dict[str, Ranges], source: Source) -> Chain:
    """The chain with its listed domains; unchanged if it is not listed."""
    names = (name.replace("_", "").removeprefix("pdb") for name in (chain.id, *chain.aliases))
    ranges = next((domains[key] for name in names if (key := name[:4].lower() + name[4:]) in domains), None)
    if ranges is None:
        return chain
    positions = {number.upper(): k for k, number in enumerate(chain.numbers or (), 1)}

    def position(number: str) -> int:
        if number.upper() not in positions:
            raise source.error(f"it names residue {number} of {chain.id}, which {chain.source} does not number. "
                               "Use the structure file of the same PDB entry.")  # fmt: skip
        return positions[number.upper()]

    found = tuple(
        tuple((position(part[0]), position(part[1])) if part else (1, len(chain)) for part in domain)
        for domain in ranges
    )
    return replace(chain, domains=parse_domains(format_domains(found), len(chain), f"{source.name}: {chain.id}"))
