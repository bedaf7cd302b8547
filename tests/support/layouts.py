"""The headings of a handoff, in the languages in which people write them."""

# ruff: noqa: E501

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
