import pytest

from warmstart.text.search import best_excerpt, search_documents


def found(query, *texts):
    return [texts[hit.document] for hit in search_documents(query, [[text] for text in texts])]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("分页游标", "我们改用分页游标以避免漏行"),
        ("缓存", "使用Redis缓存会话"),
        ("redis", "使用Redis缓存会话"),
        ("锁", "写入时加锁"),
        ("ｶｰｿﾙ", "ページ送りにはカーソルを使う"),
        ("커서", "페이지에 커서를 사용한다"),
        ("แคช", "ใช้แคชสำหรับเซสชัน"),
        ("कर्सर", "पन्नों के लिए कर्सर चुना"),
        ("مؤشر", "استخدم مُؤَشِّر الصفحات"),
        ("КУРСОРЫ", "Отказались от курсора"),
        ("οδος", "Η ΟΔΌΣ"),
        ("resume cafe", "Résumé du CAFÉ"),
        ("STRASSE", "Die Straße"),
        ("istanbul", "İSTANBUL sunucusu"),
        ("ışık", "IŞIK ayarı"),
        ("ISIK", "ışık ayarı"),
        ("lodz", "Łódź"),
        ("paginate", "Pagination of users"),
        ("retries", "Retry twice"),
        ("cursor", "Rename parseCursor"),
        ("list users", "Fix `list_users`"),
        ("why did we use the queue", "A queue"),
    ],
)
def test_words_are_found_in_any_script_and_form(query, text):
    assert found(query, "This is the other one", "另一件事", "다른 것", text) == [text]


@pytest.mark.parametrize(
    ("query", "text"),
    [("go", "A good algorithm"), ("かき", "がぎ"), ("分页", "页面分开"), ("(*", "a (*")],
)
def test_lookalikes_are_not_found(query, text):
    assert found(query, text) == []


def test_all_the_words_beat_some_and_a_rare_word_beats_a_common_one():
    texts = ["page one", "page two", "page three", "a cursor", "cursor of a page", "page cursor"]
    assert found("page cursor", *texts)[:3] == ["page cursor", "cursor of a page", "a cursor"]


def test_an_excerpt_shows_the_match():
    shown = best_excerpt("filler " * 300 + "the Needle " + "filler " * 300, "needle", 100)
    assert "Needle" in shown
    assert len(shown) == 102
