```yaml # error: is a Markdown fence
version: 1
```
