# databricks bundle deploy --var input_table=main.corpus.documents,output_schema=main.ngrams
# databricks bundle run count_ngrams
bundle:
  name: spark-ngrams

variables:
  input_table:
    description: The catalog table that holds the text
    default: main.corpus.documents
  output_schema:
    description: The catalog schema for the results
    default: main.ngrams
  build:
    description: The results to build
    default: ngrams,duplicates

artifacts:
  wheel:
    type: whl
    path: .
    build: python3 -m pip wheel --no-deps --wheel-dir dist .

resources:
  jobs:
    count_ngrams:
      name: spark-ngrams
      max_concurrent_runs: 1
      queue:
        enabled: true
      environments:
        - environment_key: serverless
          spec:
            environment_version: "4"
            dependencies:
              - ./dist/*.whl
      tasks:
        - task_key: run
          environment_key: serverless
          max_retries: 2
          python_wheel_task:
            package_name: spark_ngrams
            entry_point: spark-ngrams
            parameters:
              - --input-table
              - ${var.input_table}
              - --output-schema
              - ${var.output_schema}
              - --build
              - ${var.build}

targets:
  dev:
    default: true
    mode: development
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/prod
