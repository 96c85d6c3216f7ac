"""The grammar's rules to the model. Each public method is named after the rule that it takes."""
