#!/usr/bin/env node
import os = require("node:os");

// The engine runs each step on one of libuv's threads. When they outnumber the cores, the steps wander between them and
// the engine's own threads end up sharing a core, which costs a fifth of the speed. The pool's size is fixed at its first
// use, and loading an ES module is one: hence this CommonJS file.
process.env.UV_THREADPOOL_SIZE ??= String(Math.min(4, Math.ceil(os.availableParallelism() / 2)));

void import("./main.ts");
