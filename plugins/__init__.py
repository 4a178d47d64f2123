"""The built-in plugins. They register through the same hooks and entry-point group as a third party's."""

from rsaframe import hookimpl
from rsaframe.svm.kernels import Linear, Polynomial, Rbf

from .balancers.class_weight import ClassWeight
from .balancers.duplicate import Duplicate
from .balancers.ensemble import Ensemble
from .balancers.ga import GaOver, GaUnder
from .balancers.imbalanced import Imblearn, Smote
from .balancers.none import NoBalancer
from .balancers.pso import ParticleSwarm
from .balancers.undersample import Undersample
from .combiners.dag import Dag1, Dag2, Dag3
from .combiners.jury import Jury
from .datasets.embedded import Promod126, Promod500, PromodDomains
from .datasets.files import Files
from .descriptors.contacts import Contacts
from .descriptors.entropy import ConformationalEntropy
from .descriptors.length import Length, Position
from .descriptors.long_range import LongRange
from .descriptors.none import NoDescriptor
from .encoders.alignment import AlignmentMeasures
from .encoders.esm2 import Esm2
from .encoders.learned import Learned
from .encoders.one_hot import OneHot
from .encoders.pssm import Blosum, Pssm
from .tasks.accessibility import RealValued, ThreeStates, TwoStates
from .tasks.column import Column
from .tasks.domain import DomainBoundaries


@hookimpl
def rsaframe_tasks() -> dict[str, type]:
    return {
        "rsa3": ThreeStates,
        "rsa2": TwoStates,
        "rsa": RealValued,
        "domain": DomainBoundaries,
        "column": Column,
    }


@hookimpl
def rsaframe_datasets() -> dict[str, type]:
    return {"promod126": Promod126, "promod500": Promod500, "promod-domains": PromodDomains, "files": Files}


@hookimpl
def rsaframe_encoders() -> dict[str, type]:
    return {
        "pssm": Pssm,
        "one-hot": OneHot,
        "blosum": Blosum,
        "alignment": AlignmentMeasures,
        "esm2": Esm2,
        "learned": Learned,
    }


@hookimpl
def rsaframe_descriptors() -> dict[str, type]:
    return {
        "long-range": LongRange,
        "none": NoDescriptor,
        "entropy": ConformationalEntropy,
        "contacts": Contacts,
        "length": Length,
        "position": Position,
    }


@hookimpl
def rsaframe_kernels() -> dict[str, type]:
    return {"rbf": Rbf, "linear": Linear, "poly": Polynomial}


@hookimpl
def rsaframe_balancers() -> dict[str, type]:
    return {
        "class-weight": ClassWeight,
        "none": NoBalancer,
        "duplicate": Duplicate,
        "undersample": Undersample,
        "ga": GaUnder,
        "ga-over": GaOver,
        "smote": Smote,
        "ensemble": Ensemble,
        "pso": ParticleSwarm,
        "imblearn": Imblearn,
    }


@hookimpl
def rsaframe_combiners() -> dict[str, type]:
    return {"dag2": Dag2, "dag1": Dag1, "dag3": Dag3, "jury": Jury}
