// Prints each verb of sequelize-cli with its flags, by running the verbs' builders on a fresh yargs parser.
const modules = process.env.NODE_PATH;
const yargs = require(`${modules}/yargs/yargs`);
const main = yargs([]);
const builders = {};
main.command = (name, text, handlers) => ((builders[name] = handlers.builder), main);
main.demandCommand = () => {
  const verbs = {};
  for (const [name, builder] of Object.entries(builders)) {
    const parser = yargs([]);
    parser._parseArgs = () => ({}); // a builder ends by parsing, which would fail for want of required flags
    builder(parser);
    const { key, boolean } = parser.getOptions();
    verbs[name] = Object.fromEntries(Object.keys(key).map((flag) => [`--${flag}`, !boolean.includes(flag)]));
  }
  require("fs").writeSync(1, `\n${JSON.stringify(verbs)}\n`);
  process.exit(0);
};
require(`${modules}/sequelize-cli/lib/core/yargs`).default = () => main;
require(`${modules}/sequelize-cli/lib/sequelize`);
