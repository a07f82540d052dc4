"""Okabe and Ito's colours, which stay apart for readers with any common colour blindness."""

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PINK = "#cc79a7"
GREY = "#666666"
