'use strict';
// Serves the official engine over lines of JSON: one request on stdin, one reply on stdout.
//
//   {"reset": WORLD}   a scenario's `world`
//   {"step": ROWS}     one tick's [actor, intent, arguments]
//
// A reply has `time`, the `changed` documents, the `removed` ids, the `user`, the engine's `stats`, and the
// `cpuSeconds` that the request took, without its JSON. If the engine throws, the reply has only `error`.
// SCREEPS_PACKAGES names the folder in which npm has installed package.json.

const readline = require('readline');
const {World} = require('./driver');

console.log = console.error; // stdout is for replies

async function serve() {
  let world;
  for await (const line of readline.createInterface({input: process.stdin})) {
    let reply;
    try {
      const request = JSON.parse(line);
      const before = process.cpuUsage();
      if (request.reset) world = new World(request.reset);
      else await world.step(request.step);
      const {user, system} = process.cpuUsage(before);
      reply = {time: world.time, user: world.users.all()[0], stats: world.stats, ...world.objects.takeChanges()};
      reply.cpuSeconds = (user + system) / 1e6;
    } catch (error) {
      reply = {error: String(error)};
    }
    process.stdout.write(`${JSON.stringify(reply)}\n`);
  }
}

serve();
