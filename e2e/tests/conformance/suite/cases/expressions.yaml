# CEL rules on one object, by whether they hold, fail, or make the API server refuse the CRD. They cover each library
# and each kind of example in Kubernetes' documentation of CEL.
schema:
  type: object
  properties:
    min: {type: integer}
    max: {type: integer}
    ratio: {type: number}
    flag: {type: boolean}
    name: &word {type: string, maxLength: 64}
    absent: *word
    namespace: {type: integer}
    x-prop: {type: integer}
    redact__d: {type: integer}
    a.b/c: {type: integer}
    port: {x-kubernetes-int-or-string: true}
    created: {type: string, format: date-time}
    expired: {type: string, format: date-time}
    ttl: {type: string, format: duration}
    names: &words {type: array, maxItems: 8, items: *word}
    numbers: {type: array, maxItems: 8, items: {type: integer}}
    set1: &set {<<: *words, x-kubernetes-list-type: set}
    set2: *set
    counts: {type: object, maxProperties: 8, additionalProperties: {type: integer}}
    widgets:
      type: array
      maxItems: 8
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [key]
      items: {type: object, required: [key], properties: {key: *word, foo: {type: integer}}}
value:
  min: 1
  max: 3
  ratio: 2
  flag: true
  name: kube-system
  namespace: 1
  x-prop: 1
  redact__d: 1
  a.b/c: 1
  port: 99%
  created: "2025-01-01T00:00:00Z"
  expired: "2025-01-01T03:00:00+01:00"
  ttl: 1h
  names: [a, b]
  numbers: [3, 1, 2]
  set1: [a, b]
  set2: [b, a]
  counts: {Available: 1, a-b: 2}
  widgets: [{key: x, foo: 1}, {key: z}]
holding:
  # Fields, operators and macros
  - self.min <= self.max && self.max - self.min == 2
  - "'Available' in self.counts && self.counts['a-b'] == 2 && self.counts.Available == 1"
  - (self.names.size() == 0) != (size(self.numbers) > 0)
  - "!('MY_KEY' in self.counts) || self.counts['MY_KEY'] == 1"
  - self.widgets.filter(w, w.key == 'x').all(w, w.foo == 1)
  - self.widgets.exists(w, w.key == 'x' && w.foo < 10)
  - self.widgets.exists(w, w.foo == 7 || w.key == 'z')
  - self.widgets.exists_one(w, has(w.foo))
  - self.widgets.map(w, w.key) == ['x', 'z']
  - self.numbers.map(n, n > 1, n * 2) == [6, 4]
  - self.counts.all(k, self.counts[k] > 0)
  - self.set1.all(e, !(e in ['c']))
  - self.set1 == self.set2
  - has(self.expired) && self.created + self.ttl < self.expired
  - self.expired - self.created == duration('2h') && self.created.getFullYear() == 2025 && self.ttl.getMinutes() == 60
  - self.name.startsWith('kube') && self.name.endsWith('m') && self.name.contains('-') && self.name.matches('^[a-z-]+$')
  - "type(self.port) == string ? self.port == '99%' : self.port == 42"
  - type(self.min) == int && type(self.ratio) == double && type(self.names) == list && type(self.flag) != string
  - self.__namespace__ > 0 && self.x__dash__prop > 0 && self.redact__underscores__d > 0 && self.a__dot__b__slash__c > 0
  - self.namespace > 0
  - self.absent == 'a' || true
  - "!(self.absent == 'a' && false)"
  - self.min < 1.5 && self.ratio > 1 && 1u < 2
  - self.ratio + 0.5 == 2.5 && double(self.min) == 1.0 && int(self.ratio) == 2 && string(self.min) == '1' && int('7') == 7
  - dyn(self.min) == 1.0 && bool('true')
  - size('é') == 1 && size(b'ab') == 2 && 'a' + 'b' == 'ab' && 'a' < 'b'
  - "self.names + ['c'] == ['a', 'b', 'c'] && {'a': 1}['a'] == 1"
  - r'\d' == '\\d' && """a""" == 'a' && -self.min == -1 && 7 % 4 == 3
  # Optional values
  - self.?absent.orValue('a') == 'a' && self.?name.hasValue()
  - self.counts[?'none'].orValue(5) == 5 && self.names[?0].value() == 'a' && !self.names[?5].hasValue()
  - optional.of(1).or(optional.none()).value() == 1 && !optional.ofNonZeroValue('').hasValue()
  - self.?name.optMap(n, n.size()).orValue(0) == 11 && !self.?absent.optFlatMap(n, optional.of(n)).hasValue()
  - self.?min != optional.none() && [?self.?absent, 'a'].size() == 1
  # Comprehensions with two variables
  - self.numbers.all(i, n, i < 3 && n > 0) && self.counts.exists(k, n, k == 'a-b' && n == 2)
  - self.numbers.existsOne(i, n, i == n)  || self.numbers.exists_one(i, n, n == 3)
  - self.numbers.transformList(i, n, i + n) == [3, 2, 4] && self.numbers.transformList(i, n, i > 0, n) == [1, 2]
  - "self.counts.transformMap(k, n, n + 1) == {'Available': 2, 'a-b': 3}"
  - "{'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}"
  # Strings
  - "'hello'.charAt(4) == 'o' && 'hello'.indexOf('l') == 2 && 'hello'.lastIndexOf('l') == 3 && 'hello'.indexOf('l', 3) == 3"
  - "'Ab'.lowerAscii() == 'ab' && 'Ab'.upperAscii() == 'AB' && ' a '.trim() == 'a' && 'abc'.substring(1, 2) == 'b'"
  - "'a a'.replace('a', 'b') == 'b b' && 'a a'.replace('a', 'b', 1) == 'b a' && 'a b'.split(' ') == ['a', 'b']"
  - self.names.join('-') == 'a-b' && self.names.join() == 'ab' && strings.quote('a') == '"a"'
  - "'%s is %d'.format(['a', 1]) == 'a is 1'"
  - "'abc 123'.find('[0-9]+') == '123' && '1, 2, 3'.findAll('[0-9]+').map(x, int(x)).sum() < 100"
  # Lists and sets
  - self.names.isSorted() && self.numbers.sum() == 6 && self.numbers.min() == 1 && self.numbers.max() == 3
  - self.names.indexOf('b') == 1 && self.names.lastIndexOf('c') == -1
  - sets.contains(self.names, ['a']) && sets.equivalent(self.set1, self.set2) && !sets.intersects(self.names, ['c'])
  # URLs and addresses
  - isURL('https://example.com:80/') && !isURL('example') && url('https://example.com:80/').getHost() == 'example.com:80'
  - url('https://example.com/path with spaces/').getEscapedPath() == '/path%20with%20spaces/'
  - url('https://[::1]:80/a?k=v').getHostname() == '::1' && url('https://a:80/').getPort() == '80' && url('/a').getScheme() == ''
  - "url('https://a/?k=1&k=2').getQuery() == {'k': ['1', '2']}"
  - isIP('127.0.0.1') && !isIP('127.0.0.01') && !isIP('::ffff:1.2.3.4') && ip('::1').family() == 6 && ip.isCanonical('2001:db8::abcd')
  - ip('127.0.0.1').isLoopback() && ip('0.0.0.0').isUnspecified() && ip('192.168.0.1').isGlobalUnicast()
  - ip('224.0.0.1').isLinkLocalMulticast() && ip('169.254.1.1').isLinkLocalUnicast() && string(ip('10.0.0.1')) == '10.0.0.1'
  - isCIDR('192.168.0.0/16') && cidr('192.168.0.0/24').containsIP('192.168.0.1') && cidr('10.0.0.0/8').containsIP(ip('10.1.1.1'))
  - cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && cidr('10.0.0.1/8').ip() == ip('10.0.0.1') && cidr('::1/128').prefixLength() == 128
  - cidr('192.168.0.1/24').masked() == cidr('192.168.0.0/24') && string(cidr('10.0.0.0/8')) == '10.0.0.0/8'
  # Quantities, versions and formats
  - isQuantity('1.5G') && !isQuantity('1GB') && quantity('500000G').isInteger() && quantity('50k').asInteger() == 50000
  - quantity('50k').add(quantity('20k')) == quantity('70k') && quantity('50k').sub(20000).asApproximateFloat() == 30000.0
  - quantity('200M').compareTo(quantity('0.2G')) == 0 && quantity('150Mi').isGreaterThan(quantity('100Mi'))
  - quantity('50M').isLessThan(quantity('100M')) && sign(quantity('-1')) == -1
  - isSemver('1.0.0') && !isSemver('v1.0') && isSemver('v1.0', true) && semver('1.2.3').major() == 1
  - semver('1.2.3').minor() == 2 && semver('1.2.3').patch() == 3 && semver('1.2.3').compareTo(semver('2.0.0')) < 0
  - semver('1.0.0').isGreaterThan(semver('1.0.0-rc.1')) && semver('v01.1', true) == semver('1.1.0')
  - "!format.dns1123Label().validate(self.name).hasValue() && format.dns1035Label().validate('1').hasValue()"
  - "!format.named('dns1123Subdomain').value().validate('a.b').hasValue() && !format.named('none').hasValue()"
  - format.uuid().validate('a').hasValue() && !format.labelValue().validate('').hasValue() && format.date().validate('x').value().size() > 0
  - duration('1h30.5m') == duration('5430s') && duration('-.5s') == duration('-500ms') && duration('0') == duration('0s')
  - duration(self.ttl) == self.ttl && timestamp(self.created) == self.created && bytes(b'a') == b'a'
  - int(timestamp('1970-01-01T00:01:00Z')) == 60 && timestamp(60) == timestamp('1970-01-01T00:01:00Z')
  - int(duration('1s')) == 1000000000
  - duration('2h') + self.created == self.expired
  - "[duration('1s'), duration('2s')].sum() == duration('3s')"
  - string(duration('90s')) == '90s' && string(duration('-1500ms')) == '-1.5s'
  - string(timestamp('2025-01-02T03:04:05.600Z')) == '2025-01-02T03:04:05.6Z'
  - string(timestamp('2025-01-02T03:04:05+02:00')) == '2025-01-02T03:04:05+02:00'
  - timestamp('1970-01-01T05:00:00+02:00').getHours() == 3
  - timestamp('2025-07-01T23:00:00Z').getHours('Europe/Paris') == 1 && timestamp(0).getFullYear('-00:30') == 1969
  - timestamp(0).getHours('+02:00') == 2 && timestamp(0).getMinutes('-03:15') == 45 && timestamp(0).getDate('UTC') == 1
  - timestamp(0).getDayOfWeek() == 4 && timestamp(0).getDayOfYear() == 0 && timestamp(0).getDayOfMonth() == 0
  - timestamp('2025-03-01T00:00:07.25Z').getMonth() == 2 && timestamp('2025-03-01T00:00:07.25Z').getMilliseconds() == 250
  - duration('90m').getHours() == 1 && duration('90s').getSeconds() == 90
  - "'a a'.replace('a', 'b', -1) == 'b b' && 'aé'.split('') == ['a', 'é'] && 'a b c'.split(' ', -1).size() == 3"
  - "'a b c'.split(' ', 2) == ['a', 'b c'] && 'a b'.split(' ', 0) == []"
failing:
  - duration('5s' + self.name) > duration('1s')
  - duration(['1h 30m'][0]) > duration('1s')
  - duration(['1h2d'][0]) > duration('1s')
  - duration(['99999999999999h'][0]) > duration('1s')
  - self.created.getHours('Nowhere/' + self.name) >= 0
  - self.min > self.max
  - self.absent == 'a'
  - self.counts['none'] == 1
  - self.names[5] == 'a'
  - self.min / (self.max - 3) == 1
  - self.names == ['b', 'a']
  - self.widgets.all(w, w.foo == 1)
  - self.port > 1
  - 9223372036854775807 + self.min > 0
  - quantity(self.name).isInteger()
  - int(self.name) == 1
  - self.?absent.value() == 'a'
refused:
  - self.min >
  - self.min
  - self.mim > 0
  - has(self.mim)
  - has(self)
  - other.min > 0
  - self.min == 'a'
  - self.min == 1.0
  - self.ratio == 2
  - self.min + 1.0 > 0
  - self.name > 1
  - self.name + 1 == 'a'
  - self.min && true
  - "!self.name"
  - "self.flag ? 1 == 1 : 'a'"
  - self.min.startsWith('a')
  - self.name.startsWith(1)
  - self.name.startswith('a')
  - self.name.length() > 0
  - size(self.min) > 0
  - size(self) > 0
  - self['min'] > 0
  - "'min' in self"
  - 1 in self.names
  - self.names['a'] == 'a'
  - self.names.key == 'a'
  - self.name.all(c, true)
  - self.names.all(n, n)
  - self.widgets.all(w, w.bar > 0)
  - self.widgets.map(w, w.key) == [1]
  - self.counts.all(k, k > 0)
  - self.created > '2025'
  - self.ttl > 60
  - self.?name == 'a'
  - self.?mim.hasValue()
  - self.name != null
  - "[1, 'a'].size() == 2"
  - "self.name.matches('(')"
  - duration('soon') > self.ttl
  - duration('1d') > self.ttl
  - timestamp('today') > self.created
  - quantity('1') > quantity('2')
  - math.abs(self.min) == 1
  - base64.encode(b'a') == 'YQ=='
  - isIPv4(self.name)
  - cel.bind(a, 1, a == 1)
  - authorizer.path('/').check('get').allowed()
  - self.numbers.sort() == [1, 2, 3]
  - self.numbers.reverse() == [2, 1, 3]
  - self.numbers.slice(0, 1) == [3]
  - self.numbers.distinct() == [3, 1, 2]
  - self.numbers.sortBy(n, -n) == [3, 2, 1]
  - lists.range(2) == [0, 1]
  - self.name.optMap(n, true).orValue(false)
