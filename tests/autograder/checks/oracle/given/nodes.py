"""A module that the assignment gives out. Both suites and answers import it."""


class Node:
    def __init__(self, value, next=None):
        self.value, self.next = value, next


class Empty(Exception):
    pass


def chain(*values):
    return Node(values[0], chain(*values[1:])) if values else None


def values(node):
    return [node.value, *values(node.next)] if node else []


def price_of(item):
    return len(item)
