// A command line over llm-wiki's library, for e2e/bench: node peer.mjs COMMAND DIR ARGUMENT...
import readline from "node:readline";
import * as peer from "@sidleo3/llm-wiki-core";

const commands = {
  search: async (dir, query) => peer.searchGraph(await peer.buildGraph(dir), query),
  get: peer.getConcept,
  create: (dir, id, type, title, body) => peer.createConcept(dir, { id, type, title, body }),
  init: (dir, remote) => peer.gitInit(dir, { remote }),
  clone: (dir, url) => peer.gitClone(url, dir),
  sync: (dir) => peer.gitSync(dir),
  // Each answers a query a line. The first reads the folder every time, as the MCP server of llm-wiki does.
  serve: (dir) => answerLines((query) => commands.search(dir, query)),
  async "serve-graph"(dir) {
    const graph = await peer.buildGraph(dir);
    return answerLines((query) => peer.searchGraph(graph, query));
  },
};

async function answerLines(answer) {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await answer(line)));
  }
  return {};
}

const [name, ...args] = process.argv.slice(2);
const result = await commands[name](...args);
console.log(JSON.stringify(result));
if (!result || result.ok === false) process.exitCode = 1;
