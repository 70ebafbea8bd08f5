"""An amount as a FHIR Quantity."""

from notecoder.common.json import Json
from notecoder.extraction.amount import Amount
from notecoder.terminologies.stores.systems import UCUM


def quantity_of(amount: Amount) -> Json:
    return {
        "value": amount.value,
        "comparator": amount.comparator,
        "unit": amount.unit or amount.ucum,
        "system": amount.ucum and UCUM,
        "code": amount.ucum,
    }
