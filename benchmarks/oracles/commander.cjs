// Preloaded into a program that uses commander, this prints each verb's flags when the parser formats its help.
// Commander's commands are event emitters, which reaches them however the library was imported or bundled.
const { EventEmitter } = require("events");
const emit = EventEmitter.prototype.emit;
EventEmitter.prototype.emit = function (event, ...rest) {
  if (event !== "beforeAllHelp") return emit.call(this, event, ...rest);
  const verbs = {};
  const visit = (command, path) => {
    const options = command.options.filter((option) => !option.hidden);
    const flags = options.map((option) => [option.long || option.short, option.required || option.optional]);
    if (!command.commands.length) verbs[path.join(" ")] = Object.fromEntries(flags);
    for (const child of command.commands) if (!child._hidden) visit(child, [...path, child.name()]);
  };
  visit(this, []);
  require("fs").writeSync(1, JSON.stringify(verbs));
  process.exit(0);
};
