def test_a_note_that_gains_a_type_is_not_sent_twice(site):
    site.code(a="Has asthma.")
    site.send()
    site.code({"id": "a", "text": "Has asthma.", "note_type": "Consult"})
    assert "created" not in site.send()
    [document] = site.chart("DocumentReference")
    assert (document["type"]["text"], len(site.chart())) == ("Consult", 1)
