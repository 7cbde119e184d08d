"""What the tasks that predict once for each row share: tables, documents, senses and cloze."""
