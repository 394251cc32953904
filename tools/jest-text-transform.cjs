// Imports a file as its text, as the bundle's text loader does. It reads the file again, because Jest strips a leading `#!` line.
const { readFileSync } = require('node:fs');

module.exports = {
  process: (_, path) => ({ code: `module.exports = ${JSON.stringify(readFileSync(path, 'utf8'))};` }),
};
