"""A form's answers as a QuestionnaireResponse."""

from collections.abc import Sequence

from notecoder.apps.prior_auth.answers import Answer
from notecoder.apps.prior_auth.form import Item, is_enabled
from notecoder.apps.prior_auth.form_answers import FormAnswers, Line
from notecoder.common.json import Json
from notecoder.fhir.assemble import AI_ASSERTED, URI, evidence_of
from notecoder.fhir.links import Identifier, link_of
from notecoder.profiles.definitions.key_order import in_order


def response_of(form_answers: FormAnswers, lines: Sequence[Line]) -> Json:
    """It is completed once all that is required is answered, and each answer is checked."""
    answered = {id(line.item): line.answers for line in lines if line.answers}
    values = {line.item.link_id: [each.value for each in line.answers] for line in lines}
    urls = {source.note: source.url for source in form_answers.sources}
    lacking: list[Item] = []

    def answer_of(answer: Answer, below: list[Json]) -> Json:
        document = {"identifier": {"system": URI, "value": urls.get(answer.note or "")}}
        evidence = [evidence_of(document, answer.quote, answer.start)] if answer.note else None
        members = {
            "extension": evidence,
            answer.value.key: answer.value.value,
            "item": below or None,
        }
        return {key: value for key, value in members.items() if value is not None}

    def items_of(items: Sequence[Item]) -> list[Json]:
        written = []
        for item in (each for each in items if is_enabled(each, values)):
            head = {"linkId": item.link_id} | ({"text": item.text} if item.has_text else {})
            if answers := answered.get(id(item)):
                first = answer_of(answers[0], items_of(item.items))
                written.append(head | {"answer": [first, *(answer_of(e, []) for e in answers[1:])]})
            elif item.type == "group" and (below := items_of(item.items)):
                written.append(head | {"item": below})
            elif item.required:
                lacking.append(item)
        return written

    items = items_of(form_answers.form.items)
    is_done = items and not lacking and not any(line.state == "review" for line in lines)
    link = link_of(form_answers.patient, "Patient")
    subject = (
        {"identifier": link._asdict()} if isinstance(link, Identifier) else {"reference": str(link)}
    )
    members = {
        "resourceType": "QuestionnaireResponse",
        "meta": {"security": [AI_ASSERTED]},
        "questionnaire": form_answers.form.url,
        "status": "completed" if is_done else "in-progress",
        "subject": subject if link else None,
        "authored": max(
            [form_answers.authored, *(each.time for each in form_answers.edits)]
        ).isoformat(),
        "item": items,
    }
    return in_order({key: value for key, value in members.items() if value})
