"""The paper's two user studies: results to show, questionnaires, answer sheets and their statistics."""
