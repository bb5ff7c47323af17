schemaVersion: 1
waivers:
  - code: drain-stalls
    object: StatefulSet/shop/db
    reason: The database team fails it over by hand.
    expires: 2027-03-31
  - {code: outage, object: "*/staging/*", reason: Staging may be down., expires: "2028-02-29"}
