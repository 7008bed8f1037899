// Preloaded into every Node process of the soak. Makes a daemon log each thread's heap size after every major
// GC.
if (process.argv[1]?.endsWith('/daemon.js'))
  for (const flag of ['--trace-gc-ignore-scavenger', '--trace-gc'])
    process.getBuiltinModule('node:v8').setFlagsFromString(flag);
