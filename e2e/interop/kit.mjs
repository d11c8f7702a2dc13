// What the checks share: a home folder of their own, and the real program.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

const here = path.dirname(fileURLToPath(import.meta.url));
const root = path.join(here, "../..");
export const program = path.resolve(root, process.env.WIKISYNC_TEST_BINARY || "bin/wikisync");

// The example bundle, and each folder in the one that WIKISYNC_TEST_SAMPLES names.
export const samples = [path.join(root, "examples/handbook"), ...foldersIn(process.env.WIKISYNC_TEST_SAMPLES)];

function foldersIn(dir) {
  if (!dir) return [];
  const entries = fs.readdirSync(path.resolve(root, dir), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map((entry) => path.resolve(root, dir, entry.name));
}

const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "interop-")));
after(() => fs.rmSync(home, { recursive: true, force: true }));

// llm-wiki runs in this process, so the isolation has to be this process's own.
for (const name of Object.keys(process.env)) {
  if (/^(WIKI|FEISHU_|GIT_|XDG_)/.test(name)) delete process.env[name];
}
Object.assign(process.env, { HOME: home, XDG_RUNTIME_DIR: home, GIT_CONFIG_NOSYSTEM: "1" });
write(home, ".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n");

export const scratch = () => fs.mkdtempSync(path.join(home, "work-"));
export const read = (dir, file) => fs.readFileSync(path.join(dir, file), "utf8");
export const git = (dir, ...args) => execFileSync("git", args, { cwd: dir, encoding: "utf8", stdio: "pipe" }).trim();

export function write(dir, file, content) {
  fs.mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
  fs.writeFileSync(path.join(dir, file), content);
}

export function bareRepository() {
  const dir = scratch();
  git(dir, "init", "--bare");
  return dir;
}

export function attempt(bundle, ...args) {
  const { status, stdout, stderr } = spawnSync(program, ["--json", "--bundle", bundle, ...args], { cwd: home, encoding: "utf8" });
  return { status, stdout, stderr };
}

// Runs a command that must succeed, and returns its JSON.
export function wikisync(bundle, ...args) {
  const { status, stdout, stderr } = attempt(bundle, ...args);
  assert.equal(status, 0, `wikisync ${args.join(" ")}\n${stdout}${stderr}`);
  return JSON.parse(stdout);
}
