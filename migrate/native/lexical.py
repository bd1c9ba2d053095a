"""Patterns for the little that has to be known about a file before it is parsed."""

COMMENT = rb"//(?:\\\r?\n|[^\r\n])*+|/\*(?s:.*?)(?:\*/|\Z)"
LITERAL = (
    rb'R"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)'
    rb'|"(?:\\\r?\n|\\.|[^"\\\n])*+"'
    rb"|'(?:\\.|[^'\\\n])'"
)
