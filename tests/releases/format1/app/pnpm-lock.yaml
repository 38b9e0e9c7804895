lockfileVersion: 9
