"""One state of one project, in the shapes and languages in which people write it down."""

# ruff: noqa: E501

STATE = {"objective": ["Ship search"], "done": ["Indexer"], "next": ["Rank hits", "Page hits"]}

LAYOUTS = {
    "headings": "# Search\n\n## Goal\n\nShip search\n\n## Completed\n\n* Indexer\n\n## Next steps\n\n* Rank hits\n* Page hits\n",
    "numbered": "### 1. 🎯 Current goal\nShip search\n### 2. ✅ What's done\n- Indexer\n### 3. Next steps (in order)\n1) Rank hits\n2) Page hits\n",
    "top level": "# Goal\nShip search\n\n# Done\n- Indexer\n\n# TODO\n- [ ] Rank hits\n- [ ] Page hits\n",
    "underlined": "Goal\n====\nShip search\n\nDone\n----\n- Indexer\n\nUp next\n-------\n- Rank hits\n- Page hits\n",
    "bold": "# Search\n\n**Goal:** Ship search\n\n**Done**\n- Indexer\n\n**Next steps**:\n- Rank hits\n- Page hits\n",
    "plain": "GOAL: Ship search\nCOMPLETED:\n  - Indexer\nNOTES:\n  - Slow disk\nNEXT:\n  - Rank hits\n  - Page hits\n---\n",
    "bullets": "# Search\n- **Goal:** Ship search\n- **Done:** Indexer\n- **Next:**\n  - Rank hits\n  - Page hits\n- **Owner:** me\n",
    "rows": "| Field | Value |\n|---|---|\n| Goal | Ship search |\n| **Done** | Indexer |\n| Next | Rank hits<br>Page hits |\n",
    "columns": "| Date | Goal | Done | Next |\n|-|-|-|-|\n| 2026-03-01 | Plan | Notes | Index |\n| 2026-03-02 | Ship search | Indexer | Rank hits<br>Page hits |\n",
    "front matter": '---\ndate: 2026-03-02\ngoal: "Ship search"\ndone: [Indexer]\nnext_steps:\n  - Rank hits\n  - Page hits\n---\n# Search\n',
    "tags": "<handoff>\n<goal>Ship search</goal>\n<work_completed>\n- Indexer\n</work_completed>\n<next_steps>\n1. Rank hits\n2. Page hits\n</next_steps>\n</handoff>\n",
    "details": "Goal: Ship search\n\n<details>\n<summary>Done</summary>\n\n- Indexer\n</details>\n\n## Next\n- Rank hits\n- Page hits\n",
    "log, newest last": "# Log\n\n## 2026-03-01\n### Done\n- Notes\n### Next\n- Index\n\n## 2026-03-02\n### Goal\nShip search\n### Done\n- Indexer\n### Next\n- Rank hits\n- Page hits\n",
    "log, newest first": "# Log\n\n## Session 12\nGoal: Ship search\nDone: Indexer\nNext:\n- Rank hits\n- Page hits\n\n## Session 9\nGoal: Plan\nDone: Notes\nNext: Index\n",
    "plain log": "=====\n[Session 1]\nDone: Notes\nNext: Index\n=====\n[Session 2]\nGoal: Ship search\nDone: Indexer\nNext:\n- Rank hits\n- Page hits\n=====\n",
}  # fmt: skip

LANGUAGES = {
    "zh": ("当前目标", "已完成的工作", "已知问题", "关键决策", "修改的文件", "验证结果", "下一步计划"),
    "ja": ("目的", "完了したこと", "既知の課題", "決定事項", "変更ファイル", "動作確認", "次にやること"),
    "ko": ("현재 목표", "완료된 작업", "알려진 이슈", "결정 사항", "변경된 파일", "검증", "다음 단계"),
    "es": ("Objetivo", "Qué se hizo", "Pendientes", "Decisiones", "Archivos modificados", "Verificación", "Próximos pasos"),
    "pt": ("Objetivo", "O que foi feito", "Pendências", "Decisões", "Arquivos alterados", "Testes", "Próximos passos"),
    "fr": ("Objectif", "Ce qui a été fait", "En attente", "Décisions", "Fichiers modifiés", "Vérification", "Prochaines étapes"),
    "de": ("Ziel", "Erledigt", "Offene Punkte", "Entscheidungen", "Geänderte Dateien", "Prüfung", "Nächste Schritte"),
    "tr": ("AMAÇ", "YAPILANLAR", "Bekleyen işler", "Kararlar", "Değişen dosyalar", "Doğrulama", "Sonraki adımlar"),
}  # fmt: skip

DECISION_LOGS = {
    "ours": "# Decisions\n\n## Use SQLite\n- Id: a1\n- Why: one file\n\n## Drop XML\n- Id: b2\n- Why: nobody reads it\n",
    "ids": "# Log\n\n## Index\n| ID | Title |\n|-|-|\n| D-1 | SQLite |\n\n## D-1: Use SQLite\n\n**Status:** accepted\n\n**Rationale:** one file\n\n---\n\n## D-2: Drop XML\n\n**Status:** accepted\n\n**Rationale:** nobody reads it\n",
    "sections": "# Log\n\n## ADR 1 — Use SQLite\n\n### Context\n\none file\n\n### Decision\n\nYes.\n\n## ADR 2 — Drop XML\n\n### Context\n\nnobody reads it\n\n### Decision\n\nYes.\n",
    "dated": "# Log\n\n### 2026-03-01 — Use SQLite\nReason: one file\n\n### [2026-03-02] Drop XML\nReason: nobody reads it\n",
    "categories": "# Log\n\n## Storage\n### Use SQLite\none file\n\n## Formats\n### Drop XML\nnobody reads it\n",
    "days": "# Log\n\n## 2026-03-01\n- Use SQLite because one file\n\n## 2026-03-02\n- Drop XML — nobody reads it\n",
    "bullets": "# Log\n\n- 2026-03-01: **Use SQLite.** one file\n- 2026-03-02: Drop XML\n  - Why: nobody reads it\n",
    "table": "# Log\n\n| Date | Decision | Why |\n|-|-|-|\n| 2026-03-01 | Use SQLite | one file |\n| 2026-03-02 | Drop XML | nobody reads it |\n",
    "labels": "Decision: Use SQLite\nWhy: one file\n\nDecision: Drop XML\nWhy: nobody reads it\n",
    "template": "# Log\n\n## Template\n- Why: say why\n\n<!--\n## D-0: Example\n-->\n```\n## D-9: Example\n```\n\n## 1. Use SQLite\n- 理由：one file\n\n## 2. Drop XML\n- 理由：nobody reads it\n",
}  # fmt: skip
