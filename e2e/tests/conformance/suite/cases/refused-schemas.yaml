# Schemas that the API server refuses for a field of a CRD.

# Keywords of OpenAPI that Kubernetes leaves out
- {type: object, $ref: "#/definitions/a"}
- {type: object, id: a}
- {type: object, $schema: "http://json-schema.org/draft-04/schema#"}
- {type: object, definitions: {a: {type: string}}}
- {type: object, dependencies: {a: [b]}}
- {type: object, patternProperties: {a: {type: string}}}
- {type: array, items: {type: string}, additionalItems: true}
- {type: array, items: {type: string}, uniqueItems: true}
- {type: array, items: [{type: string}]}
- {type: object, properties: {a: {type: string}}, additionalProperties: {type: string}}
- {type: object, properties: {a: {type: string}}, additionalProperties: false}
- {type: string, const: a}
- {type: string, readOnly: true}
- {type: string, deprecated: true}
- {type: "null"}
- {type: [string, "null"]}
- {type: text}
- {type: string, description: 1}
- {type: array, items: []}
- {type: string, anyOf: [[]]}
- {type: string, maxLength: many}
- {type: number, exclusiveMinimum: 1}
- {type: string, pattern: "("}
- {type: string, pattern: "(?=a)"}
- {type: string, pattern: '(a)\1'}
- {type: string, pattern: "a{1001}"}

# The structure
- {}
- {type: array}
- {type: array, items: {}}
- {type: object, properties: {a: {}}}
- {type: object, additionalProperties: {}}
- {type: string, anyOf: [{type: string}]}
- {type: string, allOf: [{description: a}]}
- {type: string, oneOf: [{title: a}]}
- {type: string, not: {default: a}}
- {type: string, anyOf: [{nullable: true}]}
- {type: object, anyOf: [{additionalProperties: {minLength: 1}}]}
- {type: object, anyOf: [{x-kubernetes-preserve-unknown-fields: true}]}
- {type: string, anyOf: [{x-kubernetes-validations: [{rule: "true"}]}]}
- {type: object, properties: {a: {type: string}}, anyOf: [{properties: {a: {type: string}}}]}
- {x-kubernetes-int-or-string: true, anyOf: [{type: string}, {type: integer}]}
- {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
- {type: object, x-kubernetes-preserve-unknown-fields: false}
- {type: object, x-kubernetes-embedded-resource: true}
- {type: string, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
- {type: object, x-kubernetes-embedded-resource: true, properties: {kind: {type: integer}}}
- {type: object, x-kubernetes-embedded-resource: true, properties: {metadata: {type: string}}}
- {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true, additionalProperties: {type: string}}

# Lists and maps
- {type: string, x-kubernetes-list-type: atomic}
- {type: array, items: {type: string}, x-kubernetes-list-type: bag}
- {type: array, items: {type: string}, x-kubernetes-map-type: atomic}
- {type: object, x-kubernetes-map-type: whole}
- {type: array, items: {type: object}, x-kubernetes-list-type: set}
- {type: array, items: {type: array, items: {type: string}, x-kubernetes-list-type: set}, x-kubernetes-list-type: set}
- {type: array, items: {type: string, nullable: true}, x-kubernetes-list-type: set}
- {type: array, items: &item {type: object, required: [a], properties: {a: {type: string}}}, x-kubernetes-list-type: map}
- {type: array, items: *item, x-kubernetes-list-map-keys: [a]}
- {type: array, items: *item, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b]}
- {type: array, items: *item, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, a]}
- {type: array, items: {type: string}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
- {type: array, items: {type: object, properties: {a: {type: string}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
- {type: array, items: {type: object, required: [a], properties: {a: {type: object}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
- {type: array, items: {type: object, required: [a], properties: {a: {type: string, nullable: true}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}

# Defaults
- {type: integer, default: a}
- {type: integer, minimum: 1, default: 0}
- {type: string, format: date, default: today}
- {type: object, properties: {a: {type: string}}, default: {b: x}}
- {type: object, required: [a], properties: {a: {type: string}}, default: {}}
- {type: integer, default: 0, x-kubernetes-validations: [{rule: self > 0}]}

# The parts of a rule
- {type: string, x-kubernetes-validations: [{rule: ""}]}
- {type: string, x-kubernetes-validations: [{message: a}]}
- {type: string, x-kubernetes-validations: [{rule: "true", message: " "}]}
- {type: string, x-kubernetes-validations: [{rule: "true", message: "a\nb"}]}
- {type: string, x-kubernetes-validations: [{rule: "true &&\ntrue"}]}
- {type: string, x-kubernetes-validations: [{rule: "true", messageExpression: "1"}]}
- {type: string, x-kubernetes-validations: [{rule: "true", messageExpression: "'a' +"}]}
- {type: string, x-kubernetes-validations: [{rule: "true", reason: Bad}]}
- {type: object, properties: {a: {type: string}}, x-kubernetes-validations: [{rule: "true", fieldPath: .b}]}
- {type: object, properties: {a: {type: string}}, x-kubernetes-validations: [{rule: "true", fieldPath: a}]}
- {type: string, x-kubernetes-validations: [{rule: "self == 'a'", optionalOldSelf: true}]}
- {type: string, x-kubernetes-validations: [{rule: "self == oldSelf", optionalOldSelf: true}]}
- {type: array, maxItems: 3, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
- {x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "self.a == 1"}]}
- {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "self.a == 1"}]}

# The estimated cost of a rule
- {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, x.contains('a string'))"}]}
- {type: array, items: {type: string, x-kubernetes-validations: [{rule: "self.contains('a string')"}]}}
- {type: array, items: {type: array, items: {type: integer}, x-kubernetes-validations: [{rule: "self.all(x, x == 5)"}]}}
- {type: array, items: {type: integer}, x-kubernetes-validations: [{rule: "self.all(x, self.exists_one(y, x == y))"}]}
- {type: array, maxItems: 64, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, self.exists_one(y, x == y))"}]}
- {type: array, maxItems: 64, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, x.matches('^[a-z]+$'))"}]}
- {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: "self.all(k, self[k].matches('^a+$'))"}]}
- {type: integer, x-kubernetes-validations: [{rule: "self > 0", messageExpression: "'it is ' + string(self)"}]}
