COMMANDS = """
    from auction_core import hookimpl

    def greet(name: str):
        print("hello", name)

    def odd(value: "NoSuchType"):
        pass

    @hookimpl
    def auction_commands():
        return {"greet": greet, "odd": odd, "fit": greet}
"""


def test_a_plugin_adds_a_command_and_its_bad_ones_stop_nothing(plant, auction):
    plant("acme-commands", COMMANDS)
    status, out, err = auction("greet", "world")
    assert (status, out) == (0, "hello world\n")
    assert "'odd' of acme-commands is ignored" in err
    assert "'fit' of acme-commands is ignored: it is taken" in err
