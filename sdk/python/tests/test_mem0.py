"""Mem0 is too heavy to install here, so these stand-ins have the shapes of mem0ai 2.2.1."""

from types import SimpleNamespace

from memvouch import mem0

ROWS = [
    {"id": f"id-{n}", "user_id": f"user/{n % 2}", "hash": "0" * 32, "created_at": "2025-01-02T03:04:05-08:00"}
    for n in range(1001)
]


def test_a_whole_collection_is_copied_and_users_stay_apart(client, space):
    points = [SimpleNamespace(id=r["id"], payload=r | {"data": f"fact {r['id']}", "topic": "t"}) for r in ROWS]
    source = SimpleNamespace(vector_store=SimpleNamespace(list=lambda filters, top_k: (points[:top_k], None)))
    assert mem0.copy_from(source, client, prefix=space).stored == 1001
    last = client.get(space=(space, "user/0"), key="id-1000")
    assert (last.text, last.metadata, last.trust) == ("fact id-1000", {"topic": "t", "user_id": "user/0"}, "unattested")
    assert last.created_at.isoformat() == "2025-01-02T11:04:05+00:00"


def test_every_hosted_page_is_copied(client, space):
    def get_all(filters, page, page_size):
        rows = [r | {"memory": "a fact", "expiration_date": "2999-01-01"} for r in ROWS[:250]]
        return {"results": rows[(page - 1) * page_size :][:page_size], "next": page * page_size < 250 and "more"}

    report = mem0.copy_from(SimpleNamespace(get_all=get_all), client, prefix=space, filters={"user_id": "*"})
    assert report.stored == 250
    assert client.get(space=(space, "user/1"), key="id-249").expires_at.isoformat() == "2999-01-02T00:00:00+00:00"
