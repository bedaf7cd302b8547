import json

from warmstart.briefing.recall import Memory, read_memory


def entity(name, *observations):
    record = {"type": "entity", "name": name, "entityType": "module", "observations": observations}
    return json.dumps(record, ensure_ascii=False)


def test_each_observation_and_relation_stands_alone():
    relation = '{"type":"relation","from":"Billing","to":"Ledger","relationType":"writes_to"}'
    lines = [entity("Billing", "Rounds half up", "One\u2028line"), entity("Ledger"), relation]
    assert read_memory("\r\n".join(lines)) == [
        Memory("Billing", "Billing (module): Rounds half up", 1),
        Memory("Billing", "Billing (module): One\u2028line", 1),
        Memory("Ledger", "Ledger (module)", 2),
        Memory("Billing", "Billing writes_to Ledger", 3),
    ]


def test_a_merge_conflict_or_a_strange_record_hides_nothing_else():
    strange = ["<<<<<<< HEAD", "[]", '{"type":"entity","name":3}', '{"type":"relation"}', ""]
    text = "\n".join([*strange, entity("Billing", 7, "Rounds half up")])
    assert read_memory(text) == [Memory("Billing", "Billing (module): Rounds half up", 6)]
