// A pipelined Memcached client with multi-get, which sends one write for each turn of the event loop.
// Values are latin1 strings, so ready-made JSON passes through without being decoded.
'use strict';

const net = require('node:net');

class Memcached {
  constructor(path) {
    this.waiting = [];
    this.unsent = '';
    this.unread = '';
    this.socket = net.connect(path).setEncoding('latin1');
    this.socket.on('data', (chunk) => this.read(chunk));
  }

  send(command) {
    if (this.unsent === '') {
      setImmediate(() => {
        this.socket.write(this.unsent, 'latin1');
        this.unsent = '';
      });
    }
    this.unsent += command;
  }

  ask(command, keys) {
    this.send(command);
    return new Promise((resolve) => {
      this.waiting.push({ keys, values: new Array(keys.length), next: 0, resolve });
    });
  }

  // Resolves to the values in the order of the keys, with holes for misses.
  get(keys) {
    return keys.length === 0 ? Promise.resolve([]) : this.ask(`get ${keys.join(' ')}\r\n`, keys);
  }

  set(key, value) {
    this.send(`set ${key} 0 3600 ${value.length} noreply\r\n${value}\r\n`);
  }

  delete(key) {
    return this.ask(`delete ${key}\r\n`, []);
  }

  read(chunk) {
    const text = this.unread + chunk;
    let at = 0;

    for (let end; (end = text.indexOf('\r\n', at)) >= 0;) {
      const call = this.waiting[0];

      if (text[at] !== 'V') {
        this.waiting.shift().resolve(call.values);
        at = end + 2;
        continue;
      }

      const keyEnd = text.indexOf(' ', at + 6);
      const valueEnd = end + 2 + Number(text.slice(keyEnd + 3, end));

      if (valueEnd + 2 > text.length) {
        break;
      }
      call.next = call.keys.indexOf(text.slice(at + 6, keyEnd), call.next);
      call.values[call.next++] = text.slice(end + 2, valueEnd);
      at = valueEnd + 2;
    }
    this.unread = text.slice(at);
  }
}

module.exports = { Memcached };
