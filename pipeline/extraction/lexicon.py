"""The value sets that mentions are found with, and then linked to."""

from functools import cached_property

from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.systems import LOINC_NON_TESTS
from notecoder.terminologies.value_sets.value_set import ValueSet

DRUG_NAME_TYPES = ("IN", "PIN", "MIN", "BN")
DRUG_PRODUCT_TYPES = ("SCD", "SBD")


class Lexicon:
    """SNOMED CT is divided by its tags, which the Global Patient Set has too."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def problems(self) -> ValueSet:
        return self._catalog.value_set("snomed", ("disorder", "finding"))

    @cached_property
    def procedures(self) -> ValueSet:
        return self._catalog.value_set("snomed", ("procedure", "regime/therapy"))

    @cached_property
    def allergens(self) -> ValueSet:
        kinds = ("substance", "product", "medicinal product", "finding", "situation")
        return self._catalog.value_set("snomed", kinds)

    @cached_property
    def qualifiers(self) -> ValueSet:
        return self._catalog.value_set("snomed", ("qualifier value",))

    @cached_property
    def drugs(self) -> ValueSet:
        return self._catalog.value_set("rxnorm", DRUG_NAME_TYPES + DRUG_PRODUCT_TYPES)

    @cached_property
    def tests(self) -> ValueSet:
        every = self._catalog.value_set("loinc")
        return every.within(every.store.in_good_standing & ~every.store.kind_mask(LOINC_NON_TESTS))

    @cached_property
    def vaccines(self) -> ValueSet:
        return self._catalog.value_set("cvx")

    @cached_property
    def diagnosis_names(self) -> ValueSet:
        """Finds diseases that the SNOMED CT content lacks, so that their text is kept."""
        return self._catalog.value_set("icd10cm", ("diagnosis",))
