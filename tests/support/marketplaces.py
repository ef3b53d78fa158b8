"""Small marketplaces."""

from tests.support.projects import Project

CLAUDE = ".claude-plugin/marketplace.json"
CODEX = ".agents/plugins/marketplace.json"


def skill(name, text="Body."):
    return f"---\nname: {name}\ndescription: Use for {name}.\n---\n\n{text}\n"


def plugin(name, folder=None, manifest=".claude-plugin/plugin.json", **values):
    folder = folder or f"plugins/{name}"
    values = {"name": name, "version": "1.0.0", "description": "A sample."} | values
    values = {key: value for key, value in values.items() if value is not None}
    return {f"{folder}/{manifest}": values, f"{folder}/skills/{name}/SKILL.md": skill(name)}


def listing(*entries):
    """A name stands for the entry of plugins/NAME."""
    entries = [{"name": e, "source": f"./plugins/{e}"} if isinstance(e, str) else e for e in entries]
    return {"name": "shop", "owner": {"name": "Acme"}, "plugins": entries}


class Marketplace(Project):
    def adopt(self, tree, config=None):
        """Commit these files, then the config (by default init's) and what gen writes."""
        self.write(tree).git("init")
        self.commit("before")
        if config is None:
            self.run("init")
        else:
            self.write({"plugin-gen.toml": f"marketplace = true\n{config}"})
        self.run("gen")
        self.commit("adopt")
        return self

    def version_of(self, name):
        return self.json(f"plugins/{name}/.claude-plugin/plugin.json")["version"]

    def entry(self, name, file=CLAUDE):
        return next(entry for entry in self.json(file)["plugins"] if entry["name"] == name)

    def changed(self):
        return sorted(line[3:] for line in self.call("git", "status", "--porcelain", "-uall").stdout.splitlines())
