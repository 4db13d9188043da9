"""A formula as a user would paste it into Python."""


def function_of(fit):
    scope = {}
    exec(fit.as_python(), scope)
    return scope[fit.quantity]
