"""A guide's profiles, and our verdicts on resources."""

from functools import cached_property

from notecoder.profiles.definitions import r4
from notecoder.profiles.grammar.accept import accepts
from notecoder.profiles.grammar.compiler import Compiler
from notecoder.profiles.selection import Selection
from notecoder.profiles.validation.place import Place
from notecoder.profiles.validation.validator import claims_of
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.validation.check import Rules
from notecoder.terminologies.validation.lists import TableOptions
from notecoder.terminologies.validation.run import Validation
from notecoder.terminologies.value_sets.expansion import Versions
from support import published


class Guide:
    def __init__(self, name, home):
        self.name, self.packages = name, published.packages_of(name)
        self.catalog = Catalog(home)
        self.selection = Selection(list(map(str, self.packages)), home, self.catalog)
        self.catalog.registry = self.selection.registry
        self.definitions = self.selection.definitions
        self._compilers = {
            each: Compiler(self.definitions, contained=each) for each in (False, True)
        }

    @cached_property
    def examples(self):
        return published.examples(self.name)

    def profiles(self):
        if not self.packages:
            return list(map(self.definitions.of_type, r4.resource_types()))
        return [
            each for name in self.selection.types() for each in self.selection.profiles_for(name)
        ]

    def profiles_of(self, resource):
        claimed = list(filter(None, map(self.definitions.find, claims_of(resource))))
        return claimed or [self.definitions.of_type(resource["resourceType"])]

    def grammar(self, profile, contained=True):
        return self._compilers[contained].grammar(profile)

    def accepts(self, resource, grammar=None):
        grammars = [grammar] if grammar else map(self.grammar, self.profiles_of(resource))
        return all(accepts(each, resource) for each in grammars)

    def errors(self, files, whole=True):
        """For each file, what `validate` gives as errors. As in HL7's, only claims count."""

        def examine(resource):
            self.selection.validator.forget()
            return self.selection.validator.issues(Place.of(resource))

        validation = Validation(
            self.catalog, Rules(None, Versions(substitute=True)), examine if whole else None
        )
        found = {str(file): [] for file in files}
        for report in validation.files(files, TableOptions(None, None)):
            if report.finding.severity in ("error", "fatal"):
                found[report.place].append(report)
        return list(found.values())
