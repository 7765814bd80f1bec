# Schemas that a CRD may have for a field, each with values that the API server accepts and values that it refuses.

# Formats. Kubernetes 1.34 does not check the last six.
- {schema: {type: string, format: bsonobjectid}, valid: [507f1f77bcf86cd799439011], invalid: [507f1f77bcf86cd79943901, 507f1f77bcf86cd79943901g]}
- {schema: {type: string, format: uri}, valid: ["https://a.example/b?c", /a/b, "mailto:a@b"], invalid: [a/b, "", "http://a b/", "://a"]}
- {schema: {type: string, format: email}, valid: [a@b.example, "Ann <a@b>", a.b+c@d], invalid: [a, "a@", "@b", "a b@c", a@b@c]}
- {schema: {type: string, format: hostname}, valid: [a, a.example, A-b.example, é.example], invalid: [-a, a..b, a_b, "a b", "", a.b1]}
- {schema: {type: string, format: ipv4}, valid: [10.0.0.1, 010.0.0.1], invalid: [10.0.0, 10.0.0.256, "::1", 10.0.0.1/8]}
- {schema: {type: string, format: ipv6}, valid: ["::1", "fd00::a:1", "::ffff:10.0.0.1"], invalid: [10.0.0.1, ":::", "fd00::g"]}
- {schema: {type: string, format: cidr}, valid: [10.0.0.1/8, "fd00::/64"], invalid: [10.0.0.1, 10.0.0.0/33, "fd00::/129"]}
- {schema: {type: string, format: mac}, valid: ["01:02:03:04:05:ab", 01-02-03-04-05-AB, 0102.0304.05ab, "01:02:03:04:05:06:07:08"], invalid: ["01:02:03:04:05", "01:02-03:04:05:06"]}
- {schema: {type: string, format: uuid}, valid: [a8098c1a-f86e-11da-bd1a-00112444be1e, A8098C1AF86E11DABD1A00112444BE1E], invalid: [a8098c1a-f86e-11da-bd1a]}
- {schema: {type: string, format: uuid3}, valid: [bcd02e22-68f0-3046-a512-327cca9def8f], invalid: [025b0d74-00a2-4048-bf57-227c5111bb34]}
- {schema: {type: string, format: uuid4}, valid: [025b0d74-00a2-4048-bf57-227c5111bb34], invalid: [025b0d74-00a2-4048-1f57-227c5111bb34]}
- {schema: {type: string, format: uuid5}, valid: [886313e1-3b8a-5372-9b90-0c9aee199e5d], invalid: [025b0d74-00a2-4048-bf57-227c5111bb34]}
- {schema: {type: string, format: isbn}, valid: ["0321751043", 978-0321751041], invalid: ["0321751044"]}
- {schema: {type: string, format: isbn10}, valid: ["0321751043", 0-8044-2957-X], invalid: [978-0321751041]}
- {schema: {type: string, format: isbn13}, valid: [978-0321751041], invalid: [978-0321751042, "0321751043"]}
- {schema: {type: string, format: creditcard}, valid: [4111-1111-1111-1111], invalid: [4111-1111-1111-1112, "0000000000000000"]}
- {schema: {type: string, format: ssn}, valid: [111-11-1111, 111 11 1111], invalid: [111-11-111, "111111111"]}
- {schema: {type: string, format: hexcolor}, valid: ["#FFF", a0b1c2], invalid: ["#FFFF", red]}
- {schema: {type: string, format: rgbcolor}, valid: ["rgb(0, 128,255)"], invalid: ["rgb(0,128,256)", "rgb(0,1)"]}
- {schema: {type: string, format: byte}, valid: [YQ==, YWJj], invalid: [YQ, "a b", "", _w==]}
- {schema: {type: string, format: password}, valid: ["", anything]}
- {schema: {type: string, format: date}, valid: ["2024-02-29"], invalid: ["2025-02-29", "2025-1-1", "20250101", "2025-01-01T00:00:00Z"]}
- {schema: {type: string, format: duration}, valid: [1h30m, 1.5s, "0", -2ms, 3d, 2 weeks], invalid: ["1", soon, "", 3 ages]}
- schema: {type: string, format: date-time}
  valid: ["2025-01-01T00:00:00Z", "2025-01-01t10:00:00.123+02:00"]
  invalid: ["2025-01-01", "2025-01-01T00:00:00", "2025-01-01 00:00:00Z", "2025-01-01T24:00:00Z", "2025-01-01T00:00Z", "20250101T000000Z"]
- {schema: {type: string, format: datetime}, valid: ["2025-01-01T00:00:00Z"], invalid: [today]}
- {schema: {type: string, format: k8s-short-name}, valid: [a-1, A]}
- {schema: {type: string, format: k8s-long-name}, valid: [a-1.b, a..b]}
- {schema: {type: string, format: no-such-format}, valid: [anything]}
- {schema: {type: integer, format: int32}, valid: [-2147483648, 2147483648]}
- {schema: {type: integer, format: int64}, valid: [9223372036854775807], invalid: [1.0e+19]}
- {schema: {type: number, format: float}, valid: [1.5, 1.0e+39]}
- {schema: {type: integer, format: uuid}, valid: [1]}

# Types and bounds
- {schema: {type: integer}, valid: [1, 1.0], invalid: [1.5, "1", true, 1.0e+30]}
- {schema: {type: number, minimum: 1, maximum: 2, exclusiveMaximum: true}, valid: [1, 1.99], invalid: [0.99, 2]}
- {schema: {type: number, multipleOf: 0.1}, valid: [0.3, 7.5], invalid: [0.35, 7]}
- {schema: {type: integer, multipleOf: 3}, valid: [0, -9], invalid: [10, 3000000001]}
- {schema: {type: number, enum: [1, 2.5]}, valid: [1.0, 2.5], invalid: [2]}
- {schema: {type: boolean}, valid: [false], invalid: ["false", 0]}
- {schema: {type: string, minLength: 2, maxLength: 2}, valid: [ab, éé], invalid: [é, abc]}
- {schema: {type: string, nullable: true, enum: [a]}, valid: [a], invalid: [b, null]}
- {schema: {x-kubernetes-int-or-string: true}, valid: [1, a], invalid: [1.5, true, {}]}
- {schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: "^[0-9]+%$"}, valid: [1, 5%], invalid: [five]}
- {schema: {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {maxLength: 1}]}, valid: [10, a], invalid: [ab]}
- {schema: {x-kubernetes-preserve-unknown-fields: true}, valid: [1, a, [null], {a: {b: null}}]}
- {schema: {type: array, items: {type: string}, minItems: 1, maxItems: 2}, valid: [[a]], invalid: [[], [a, b, c], [null], [1], a]}
- {schema: {type: array, items: {type: string, default: a}}, valid: [[null]]}
- {schema: {type: array, items: {type: string, nullable: true}}, valid: [[null]]}
- {schema: {type: array, items: {type: number}, x-kubernetes-list-type: set}, valid: [[1, 2]], invalid: [[1, 1]]}
- schema:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [a, b]
    items: {type: object, required: [a], properties: {a: {type: string}, b: {type: integer, default: 1}}}
  valid: [[{a: x}, {a: x, b: 2}]]
  invalid: [[{a: x}, {a: x, b: 1}], [{b: 1}]]
- {schema: {type: object, additionalProperties: {type: integer}, minProperties: 1, maxProperties: 2}, valid: [{a: 1}], invalid: [{}, {a: x}, {a: 1, b: 2, c: 3}, {a: null}]}
- {schema: {type: object, additionalProperties: true}, valid: [{a: [1]}]}
- {schema: {type: object, additionalProperties: false}, valid: [{}], invalid: [{a: 1}]}
- {schema: {type: object, required: [a], properties: {a: {type: string}}}, valid: [{a: ""}], invalid: [{}, {a: null}]}
- {schema: {type: object, required: [a], properties: {a: {type: string, default: x}}}, valid: [{}, {a: null}]}
- schema: {type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}
  valid: [{a: x}, {b: x}]
  invalid: [{}, {a: x, b: x}]
- {schema: {type: object, properties: {a: {type: integer}}, not: {properties: {a: {minimum: 5}}}}, valid: [{a: 4}], invalid: [{a: 5}, {}]}
- {schema: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}, valid: [10.0.0.1, "::1"], invalid: [a]}
- schema: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  valid: [{apiVersion: v1, kind: Pod}, {apiVersion: a/v1, kind: Pod, metadata: {name: a, labels: {a: b}}, spec: 1}]
  invalid:
    - {kind: Pod}
    - {apiVersion: v1}
    - {apiVersion: v1, kind: ""}
    - {apiVersion: a/b/c, kind: Pod}
    - {apiVersion: v1, kind: "a b"}
    - {apiVersion: v1, kind: Pod, metadata: {name: a/b}}
    - {apiVersion: v1, kind: Pod, metadata: {labels: {"a b": c}}}
    - {apiVersion: v1, kind: Pod, metadata: {labels: 1}}

# Patterns are in Go's syntax.
- {schema: {type: string, pattern: '^\d+$'}, valid: ["12"], invalid: [١٢]}
- {schema: {type: string, pattern: '^[\w-.]+$'}, valid: [a-b.c_], invalid: [é, "a,"]}
- {schema: {type: string, pattern: '^\S\s\W$'}, valid: ["a é"], invalid: ["a\u00a0é"]}
- {schema: {type: string, pattern: '^a{b}{,2}\/\_$'}, valid: ["a{b}{,2}/_"]}
- {schema: {type: string, pattern: '^[[a&&~~]{2}[[:alpha:]]$'}, valid: ["[&b"], invalid: [bbb]}
- {schema: {type: string, pattern: '^\Qa.b\E\p{L}\<$'}, valid: ["a.bé<"], invalid: ["axbé<"]}
- {schema: {type: string, pattern: '^[]a][^]a]$'}, valid: ["]b"], invalid: ["]]"]}

# Rules on fields of each type
- {schema: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 0}]}, valid: [2], invalid: [3]}
- {schema: {type: number, x-kubernetes-validations: [{rule: self / 2.0 == 1.5}]}, valid: [3], invalid: [4]}
- {schema: {type: string, nullable: true, x-kubernetes-validations: [{rule: self == 'a'}]}, valid: [a, null], invalid: [b]}
- {schema: {type: string, format: date, x-kubernetes-validations: [{rule: "self < timestamp('2025-06-01T00:00:00Z')"}]}, valid: ["2025-01-01"], invalid: ["2026-01-01"]}
- {schema: {type: string, format: duration, x-kubernetes-validations: [{rule: "self <= duration('48h')"}]}, valid: [2d, 90m], invalid: [3d]}
- {schema: {type: string, format: byte, x-kubernetes-validations: [{rule: size(self) == 1}]}, valid: [YQ==], invalid: [YWJj]}
- schema: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == string ? self == '100%' : self == 1000"}]}
  valid: [100%, 1000]
  invalid: [50%, 999]
- {schema: {type: object, properties: {a: {type: integer}}, x-kubernetes-validations: [{rule: self.a > 0}]}, valid: [{a: 1}], invalid: [{}]}
- {schema: {type: object, properties: {a: {type: integer, nullable: true}}, x-kubernetes-validations: [{rule: "!has(self.a)"}]}, valid: [{a: null}], invalid: [{a: 1}]}
- {schema: {type: integer, x-kubernetes-validations: [{rule: self > oldSelf}]}, valid: [1]}
- schema: {type: integer, x-kubernetes-validations: [{rule: self == 1 || oldSelf.hasValue(), optionalOldSelf: true}]}
  valid: [1]
  invalid: [2]
- schema: {type: string, x-kubernetes-validations: [{rule: "oldSelf.optMap(o, o.size()).orValue(0) < 4 && self.size() >= 4", optionalOldSelf: true}]}
  valid: [abcd]
  invalid: [abc]
- schema: {type: array, maxItems: 25, items: {type: string, maxLength: 10}, x-kubernetes-validations: [{rule: "self.all(x, x.contains('a string'))"}]}
  valid: [[a string]]
  invalid: [[other]]
- {schema: {type: array, items: {type: integer}, x-kubernetes-validations: [{rule: "self.all(x, x == 5)"}]}, valid: [[5]], invalid: [[4]]}
- schema: {type: array, maxItems: 25, items: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: "self.contains('a')"}]}}
  valid: [[a]]
  invalid: [[a, b]]
- schema: {type: object, additionalProperties: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}}
  valid: [{a: 1}]
  invalid: [{a: 0}]
- schema:
    type: object
    x-kubernetes-embedded-resource: true
    x-kubernetes-preserve-unknown-fields: true
    x-kubernetes-validations: [{rule: "self.kind == 'Pod' && self.metadata.name.startsWith('a')"}]
  valid: [{apiVersion: v1, kind: Pod, metadata: {name: ab}}]
  invalid: [{apiVersion: v1, kind: Pod, metadata: {name: b}}]
