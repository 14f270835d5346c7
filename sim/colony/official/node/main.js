'use strict';
// Serves the official engine over lines of JSON: one request on stdin, one reply on stdout.
//
//   {"game": N, "reset": WORLD}   starts game N from a scenario's `world`
//   {"game": N, "step": ROWS}     plays one tick of [actor, intent, arguments] in it
//
// A reply has `time`, the `changed` documents, the `removed` ids, the `user`, the engine's `stats`, and the
// `cpuSeconds` that `World.step` gives. If the engine throws, the reply has only `error`.
// SCREEPS_PACKAGES names the folder in which npm has installed package.json.

const readline = require('readline');
const {World} = require('./driver');

console.log = console.error; // stdout is for replies

async function answer(worlds, {game, reset, step}) {
  if (reset) worlds.set(game, new World(reset));
  const world = worlds.get(game);
  const cpuSeconds = reset ? {} : await world.step(step);
  return {time: world.time, user: world.users.all()[0], stats: world.stats, cpuSeconds, ...world.objects.takeChanges()};
}

async function serve() {
  const worlds = new Map();
  for await (const line of readline.createInterface({input: process.stdin})) {
    const reply = await answer(worlds, JSON.parse(line)).catch(error => ({error: String(error)}));
    process.stdout.write(`${JSON.stringify(reply)}\n`);
  }
}

serve();
